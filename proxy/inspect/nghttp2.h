/* libnghttp2, loaded only by a run that inspects. */
#pragma once

#include "common/library.h"

#include <nghttp2/nghttp2.h>

/* clang-format off */
#define NGHTTP2_FUNCTIONS(X) \
    X(option_del) X(option_new) X(option_set_max_send_header_block_length) \
    X(option_set_no_auto_window_update) X(option_set_no_closed_streams) X(session_callbacks_del) \
    X(session_callbacks_new) X(session_callbacks_set_on_begin_headers_callback) \
    X(session_callbacks_set_on_data_chunk_recv_callback) \
    X(session_callbacks_set_on_frame_not_send_callback) \
    X(session_callbacks_set_on_frame_recv_callback) \
    X(session_callbacks_set_on_frame_send_callback) X(session_callbacks_set_on_header_callback) \
    X(session_callbacks_set_on_stream_close_callback) X(session_callbacks_set_send_data_callback) \
    X(session_client_new2) X(session_consume_connection) X(session_del) \
    X(session_get_last_proc_stream_id) X(session_get_stream_local_window_size) \
    X(session_get_outbound_queue_size) X(session_get_stream_user_data) X(session_mem_recv) \
    X(session_mem_send) X(session_resume_data) X(session_server_new2) \
    X(session_set_local_window_size) X(session_set_stream_user_data) X(session_want_read) \
    X(session_want_write) X(submit_goaway) X(submit_headers) X(submit_request) X(submit_response) \
    X(submit_rst_stream) X(submit_settings) X(submit_trailer) X(submit_window_update)
/* clang-format on */

#define NGHTTP2_POINTER(name) __typeof__(nghttp2_##name) *(name);

/* nghttp2_load fills in this table once. */
extern struct nghttp2 {
    NGHTTP2_FUNCTIONS(NGHTTP2_POINTER)
} nghttp2;

bool nghttp2_load(struct error *error);
