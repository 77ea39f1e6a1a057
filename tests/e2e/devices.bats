#!/usr/bin/env bats
# passes: abi-2
# --device and --gpu, with the stand-in devices of the test network.
load common

# Opens each device for reading and writing, reads it, and makes an ioctl (RNDGETENTCNT).
USE='import fcntl, os, sys
for path in sys.argv[1:]:
    fd = os.open(path, os.O_RDWR)
    assert len(os.read(fd, 4)) == 4
    fcntl.ioctl(fd, 0x80045200, bytes(4))'
GPUS=(/dev/{nvidia0,nvidiactl,nvidia-uvm,nvidia-caps/nvidia-cap1,kfd,dri/renderD128,dri/card0})

@test "--device passes that device and no other, also by a link" {
    python3 -c "$USE" /dev/stand-in
    run -1 box -- python3 -c "$USE" /dev/stand-in
    said FileNotFoundError
    box --device /dev/stand-in -- python3 -c "$USE" /dev/stand-in
    box --device /dev/stand-in-link --read-scope restricted -- python3 -c "$USE" /dev/stand-in-link
    box --device /dev/stand-in -- test ! -e /dev/kfd
    run sbx-net explain --path /dev/stand-in
    said '--device /dev/stand-in'
    run -0 sbx-net explain --device /dev/stand-in --path /dev/stand-in
    said writable
}

@test "--gpu passes the usual devices, and what their libraries use" {
    python3 -c "$USE" "${GPUS[@]}"
    run -0 box -- find /dev -name 'nvidia*' -o -name kfd -o -name dri
    same "$output" ''
    run -0 box --gpu -- python3 -c "$USE" "${GPUS[@]}"
    same "$output" ''
    CUDA_VISIBLE_DEVICES=1 box --gpu --hide /dev/dri/card0 --read-scope restricted -- sh -ec '
        test "$CUDA_VISIBLE_DEVICES" = 1; test ! -e /dev/stand-in; test ! -e /dev/dri/card0
        ls /sys/dev/char /sys/module /proc/driver; cat /proc/devices; echo name >/proc/$$/task/$$/comm'
}

@test "what is no device is refused, and so is a machine with no GPU" {
    run -125 box --device /dev/missing -- true
    said 'no such device'
    for path in /etc/passwd /dev/dri; do
        run -125 box --device $path -- true
        said 'not a device'
    done
    run -125 box --gpu "${GPUS[@]/#/--hide=}" -- true
    said 'no NVIDIA, AMD or DRI device'
    for option in --gpu --device=/dev/stand-in; do
        run -125 sbx-net run --backend podman --image none $option -- true
        said 'cannot honour'
    done
}

@test "the user's file can set device and gpu, and a project's cannot" {
    write "$CONFIG" '[filesystem]' 'device = /dev/stand-in' 'device = /dev/unplugged' 'gpu = true'
    box -- python3 -c "$USE" /dev/stand-in /dev/kfd
    rm "$CONFIG"
    for line in 'device = /dev/stand-in' 'gpu = true'; do
        write .sbx-net.ini '[filesystem]' "$line"
        run -125 box --trust-sha256 "$(sha256sum <.sbx-net.ini | cut -d' ' -f1)" -- true
        said "${line%% *}"
        said outside
    done
}
