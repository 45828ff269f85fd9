#include "worker/transport/tls_setup.h"

#include <glob.h>
#include <openssl/err.h>
#include <stdlib.h>

#include "common/base/variable.h"

#define SYSTEM_CERTIFICATES "/etc/ssl/certs"

static bool system_certificates_are_indexed(void)
{
    glob_t found = {0};
    bool indexed = glob(SYSTEM_CERTIFICATES "/????????.0", GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return indexed;
}

/* From an indexed folder OpenSSL reads only the certificate that it needs. */
static bool load_system_certificates(X509_STORE *store)
{
    const char *bundle = variable_text("CURL_CA_BUNDLE");
    const char *file = bundle ? bundle : variable_text("SSL_CERT_FILE");
    const char *folder = bundle ? NULL : variable_text("SSL_CERT_DIR");
    if (file || folder) {
        return (!file || X509_STORE_load_file(store, file)) &&
               (!folder || X509_STORE_load_path(store, folder));
    }
    return system_certificates_are_indexed() ? X509_STORE_load_path(store, SYSTEM_CERTIFICATES)
                                             : X509_STORE_set_default_paths(store);
}

/* As in curl, a trusted certificate need not be a root. */
static X509_STORE *new_store(void)
{
    X509_STORE *store = X509_STORE_new();
    if (store && !X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN)) {
        X509_STORE_free(store);
        return NULL;
    }
    return store;
}

/* NULL unless there is at least one, and all can be read. */
static STACK_OF(X509) * read_certificates(const char *pem)
{
    BIO *source = BIO_new_mem_buf(pem, -1);
    STACK_OF(X509) *all = source ? sk_X509_new_null() : NULL;
    X509 *one = NULL;
    while (all && (one = PEM_read_bio_X509_AUX(source, NULL, NULL, "")) && sk_X509_push(all, one)) {
    }
    BIO_free(source);
    if (one || sk_X509_num(all) < 1 ||
        ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
        X509_free(one);
        sk_X509_pop_free(all, X509_free);
        return NULL;
    }
    return all;
}

static bool trust_only(struct tls_setup *setup, const char *pem, struct error *error)
{
    STACK_OF(X509) *all = read_certificates(pem);
    if (!all) {
        return error_set(error, "--cacert: a certificate in the file is damaged; copy it again");
    }
    setup->trusted = new_store();
    bool ok = setup->trusted != NULL;
    for (int i = 0; ok && i < sk_X509_num(all); i++) {
        ok = X509_STORE_add_cert(setup->trusted, sk_X509_value(all, i));
    }
    sk_X509_pop_free(all, X509_free);
    return ok || error_out_of_memory(error);
}

static bool show_certificate(const struct tls_setup *setup, SSL_CTX *context)
{
    return SSL_CTX_use_cert_and_key(context, setup->certificate, setup->key, setup->chain, 1) == 1;
}

static bool try_certificate(const struct tls_setup *setup, struct error *error)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    bool usable = context && show_certificate(setup, context);
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    SSL_CTX_free(context);
    return usable || error_set(error, "--cert: OpenSSL will not use it (%s); get a newer one",
                               reason ? reason : "no reason given");
}

static bool take_identity(struct tls_setup *setup, const struct transport_settings *settings,
                          struct error *error)
{
    setup->chain = read_certificates(settings->client_cert_pem);
    if (!setup->chain) {
        return error_set(error, "--cert: a certificate in the file is damaged; copy it again");
    }
    setup->certificate = sk_X509_shift(setup->chain);
    BIO *source = settings->client_key_pem ? BIO_new_mem_buf(settings->client_key_pem, -1) : NULL;
    /* Without a password of some kind, OpenSSL would ask for one on the terminal. */
    setup->key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, "") : NULL;
    BIO_free(source);
    if (!setup->key) {
        return error_set(error, "--key: the private key is damaged; copy it again");
    }
    if (X509_check_private_key(setup->certificate, setup->key) != 1) {
        return error_set(error, "--key is not the key of the first certificate in --cert; give the "
                                "pair that belongs together, with the client's certificate first");
    }
    return try_certificate(setup, error);
}

bool tls_setup_configure(struct tls_setup *setup, const struct transport_settings *settings,
                         struct error *error)
{
    setup->insecure = settings->insecure;
    if (!settings->ca_pem && !settings->client_cert_pem) {
        return true;
    }
    bool ok = (!settings->ca_pem || trust_only(setup, settings->ca_pem, error)) &&
              (!settings->client_cert_pem || take_identity(setup, settings, error));
    ERR_clear_error();
    return ok;
}

static bool know_whom_to_trust(struct tls_setup *setup)
{
    if (!setup->trusted) {
        setup->trusted = new_store();
        if (setup->trusted && !load_system_certificates(setup->trusted)) {
            X509_STORE_free(setup->trusted);
            setup->trusted = NULL;
        }
        ERR_clear_error();
    }
    return setup->trusted != NULL;
}

bool tls_setup_apply(struct tls_setup *setup, SSL_CTX *context)
{
    /* Not the context's main store, which libcurl may still replace or add to. */
    return (setup->insecure || (know_whom_to_trust(setup) &&
                                SSL_CTX_set1_verify_cert_store(context, setup->trusted) == 1)) &&
           (!setup->certificate || show_certificate(setup, context));
}

void tls_setup_free(struct tls_setup *setup)
{
    X509_STORE_free(setup->trusted);
    X509_free(setup->certificate);
    sk_X509_pop_free(setup->chain, X509_free);
    EVP_PKEY_free(setup->key);
    *setup = (struct tls_setup){0};
}
