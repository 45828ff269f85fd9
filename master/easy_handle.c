#include "master/easy_handle.h"

#include <sys/stat.h>

#include "common/base/variable.h"
#include "common/version.h"

CURL *easy_handle_new(void)
{
    CURL *easy = curl_easy_init();
    bool ok = easy && SET(easy, CURLOPT_NOSIGNAL, 1L) &&
              SET(easy, CURLOPT_USERAGENT, "throng/" THRONG_VERSION);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise giving up waits for a name lookup to end. */
    ok = ok && SET(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (!ok) {
        curl_easy_cleanup(easy);
    }
    return ok ? easy : NULL;
}

bool easy_handle_trust(CURL *easy, const char *first_variable)
{
    const char *file = first_variable ? variable_text(first_variable) : NULL;
    const char *folder = variable_text("SSL_CERT_DIR");
    file = file ? file : variable_text("CURL_CA_BUNDLE");
    file = file ? file : variable_text("SSL_CERT_FILE");
    struct stat facts;
    if (file && stat(file, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        folder = file;
        file = NULL;
    }
    return (!file || (SET(easy, CURLOPT_CAINFO, file) && SET(easy, CURLOPT_PROXY_CAINFO, file))) &&
           (!folder ||
            (SET(easy, CURLOPT_CAPATH, folder) && SET(easy, CURLOPT_PROXY_CAPATH, folder)));
}
