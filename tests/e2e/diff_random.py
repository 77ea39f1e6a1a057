"""Usage: diff_random.py SEED make|change. Fills or changes the current folder, at random."""
import os
import random
import sys

NAMES = ['plain', 'with space', 'tab\t', 'new\nline', 'quo"te', 'back\\slash', 'größe', 'long-' * 18, 'esc\033[2J']
rng = random.Random(' '.join(sys.argv[1:]))


def function():
    body = [f'{rng.choice(["    ", "        ", chr(9)])}call({rng.randrange(300)}); // é\n' for _ in range(rng.randrange(7))]
    return [f'int f{rng.randrange(10**9)}({"x, " * rng.choice([0, 40])})\n', '{\n', *body, '}\n', '\n']


def text():
    lines = ''.join(line for _ in range(rng.randrange(1, 12)) for line in function())
    return rng.choice([lines, lines, lines.rstrip(), lines.replace('\n', '\r\n'), '\ufeff' + lines]).encode()


def save(path, content):
    with open(path, 'wb') as file:
        file.write(content)


def create(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    kind = rng.randrange(10)
    if kind == 0:
        os.symlink(f'target {rng.random()}', path)
    else:
        save(path, b'\0' + rng.randbytes(rng.choice([5, 70000])) if kind == 1 else text())


def edit(path):
    with open(path, 'rb') as file:
        lines = file.readlines()
    for _ in range(rng.randrange(1, 5)):
        at = rng.randrange(len(lines) + 1)
        lines[at:at + rng.randrange(5)] = [line.encode() for line in rng.choice([[], function(), function()[2:3]])]
    save(path, b''.join(lines))


def change(path):
    action = rng.randrange(12)
    if action == 0:
        os.remove(path)
    elif action == 1:
        os.renames(path, rng.choice([path + '.moved', 'other/' + path]))
    elif action == 2:
        os.remove(path)
        create(path)
    elif action == 3:
        create(path + '.new')
    elif not os.path.islink(path):
        if action < 6:
            os.chmod(path, 0o755)
        if action > 4:
            edit(path)


for number in range(120):
    (create if sys.argv[2] == 'make' else change)(f'folder{number % 3}/{number}{NAMES[number % len(NAMES)]}')
