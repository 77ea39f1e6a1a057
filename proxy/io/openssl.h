/*
 * OpenSSL, loaded only by a run that inspects TLS. Call it as `openssl.NAME(...)`. OpenSSL's macros
 * work that way too, as they expand to these functions.
 */
#pragma once

#include "common/library.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

/* clang-format off */
#define OPENSSL_FUNCTIONS(X) \
    X(ASN1_INTEGER_set_uint64) X(BIO_clear_flags) X(BIO_free) X(BIO_get_data) X(BIO_meth_new) \
    X(BIO_meth_set_ctrl) X(BIO_meth_set_read_ex) X(BIO_meth_set_write_ex) X(BIO_new) \
    X(BIO_new_mem_buf) X(BIO_set_data) X(BIO_set_flags) X(BIO_set_init) \
    X(ERR_clear_error) X(ERR_peek_error) X(ERR_reason_error_string) X(EVP_PKEY_Q_keygen) \
    X(EVP_sha256) X(OPENSSL_init_crypto) \
    X(OPENSSL_sk_num) X(OPENSSL_sk_pop_free) X(OPENSSL_sk_value) \
    X(PEM_X509_INFO_read_bio) X(SSL_CTX_ctrl) X(SSL_CTX_get_cert_store) \
    X(SSL_CTX_new) X(SSL_CTX_sess_set_new_cb) X(SSL_CTX_set_alpn_select_cb) \
    X(SSL_CTX_set_ciphersuites) X(SSL_CTX_set_default_read_buffer_len) X(SSL_CTX_set_num_tickets) \
    X(SSL_CTX_set_options) X(SSL_CTX_set_verify) X(SSL_SESSION_dup) X(SSL_SESSION_free) \
    X(SSL_ctrl) X(SSL_free) X(SSL_get0_alpn_selected) X(SSL_get0_param) X(SSL_get_error) \
    X(SSL_get_ex_data) X(SSL_get_verify_result) X(SSL_is_init_finished) X(SSL_new) X(SSL_read_ex) \
    X(SSL_select_next_proto) X(SSL_set_accept_state) X(SSL_set_alpn_protos) X(SSL_set_bio) \
    X(SSL_set_connect_state) X(SSL_set_ex_data) X(SSL_set_session) X(SSL_set_shutdown) \
    X(SSL_shutdown) X(SSL_use_PrivateKey) X(SSL_use_certificate) X(SSL_write_ex) \
    X(TLS_client_method) X(TLS_server_method) X(X509V3_EXT_nconf) X(X509V3_set_ctx) \
    X(X509_EXTENSION_free) X(X509_INFO_free) X(X509_NAME_add_entry_by_txt) X(X509_STORE_add_cert) \
    X(X509_VERIFY_PARAM_set1_host) X(X509_VERIFY_PARAM_set1_ip_asc) \
    X(X509_VERIFY_PARAM_set_hostflags) X(X509_add_ext) X(X509_free) X(X509_get_serialNumber) \
    X(X509_get_subject_name) X(X509_getm_notAfter) X(X509_getm_notBefore) X(X509_gmtime_adj) \
    X(X509_new) X(X509_set_issuer_name) X(X509_set_pubkey) X(X509_set_version) X(X509_sign) \
    X(X509_verify_cert_error_string) X(d2i_PrivateKey) X(d2i_X509) \
    X(ASN1_TIME_to_tm) X(EVP_PKEY_free) X(EVP_PKEY_get_base_id) X(OPENSSL_sk_new_null) \
    X(OPENSSL_sk_push) X(PEM_read_bio_PrivateKey) X(PEM_read_bio_X509) X(SSL_CTX_free) \
    X(SSL_CTX_get_security_level) X(SSL_CTX_set_security_level) X(X509_check_ca) \
    X(X509_check_issued) X(X509_check_private_key) X(X509_check_purpose) X(ASN1_TIME_cmp_time_t) \
    X(X509_NAME_free) X(X509_NAME_new) X(X509_get0_notAfter) X(X509_get0_notBefore) \
    X(X509_set_subject_name)
/* clang-format on */

/* openssl_load fills in this table once. */
extern struct openssl {
    OPENSSL_FUNCTIONS(LIBRARY_POINTER)
} openssl;

/* Loads the library and its configuration, so call this before the process is confined. */
bool openssl_load(struct error *error);

/* Returns why the latest OpenSSL call failed. */
const char *openssl_error_reason(void);

/* Ends the process unless `done`. Use this for calls that fail only when memory runs out. */
void openssl_require(bool done);
