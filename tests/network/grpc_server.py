"""A gRPC service on port 9447 that answers each message with the caller's key and that message."""
import concurrent.futures
import pathlib

import grpc


def echo(messages, context):
    key = dict(context.invocation_metadata())["x-key"].encode()
    for message in messages:
        yield key + b" " + message
    context.abort(grpc.StatusCode.OUT_OF_RANGE, "the end")


server = grpc.server(concurrent.futures.ThreadPoolExecutor(), [
    grpc.method_handlers_generic_handler("test.Service", {"Echo": grpc.stream_stream_rpc_method_handler(echo)})])
pair = [pathlib.Path("/mnt/etc/server." + kind).read_bytes() for kind in ("key", "pem")]
server.add_secure_port("203.0.113.10:9447", grpc.ssl_server_credentials([pair]))
server.start()
server.wait_for_termination()
