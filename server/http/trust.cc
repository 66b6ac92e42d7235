#include "http/trust.h"

#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "base/text.h"

namespace oncepay {
namespace {

using Store = std::unique_ptr<X509_STORE, void (*)(X509_STORE*)>;

Store StoreOf(const std::string& pem) {
  Store store(X509_STORE_new(), X509_STORE_free);
  // As libcurl has it: an intermediate may be what is trusted.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  while (X509* certificate = PEM_read_bio_X509_AUX(input.get(), nullptr, nullptr, nullptr)) {
    X509_STORE_add_cert(store.get(), certificate);
    X509_free(certificate);
  }
  ERR_clear_error();
  return store;
}

bool IsEmpty(const Store& store) {
  return sk_X509_OBJECT_num(X509_STORE_get0_objects(store.get())) == 0;
}

// One store for all connections. libcurl would keep a copy for each thread, for a day.
class Roots {
 public:
  explicit Roots(std::string ca_file) : ca_file_(std::move(ca_file)) {}

  void Apply(CURL* curl) {
    const absl::MutexLock lock(mutex_);
    if (store_ != nullptr) Refresh();
    curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, Install);
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_DATA, this);
    // Neither a session nor a connection may outlast the roots that vouched for it.
    curl_easy_setopt(curl, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    curl_easy_setopt(curl, CURLOPT_MAXLIFETIME_CONN,
                     std::clamp<long>(absl::ToInt64Seconds(absl::Now() - changed_), 1, 86400));
  }

 private:
  // libcurl calls it only for TLS, so a server that needs no roots never reads them.
  static CURLcode Install(CURL* /*curl*/, SSL_CTX* context, Roots* roots) {
    const absl::MutexLock lock(roots->mutex_);
    roots->Refresh();
    SSL_CTX_set1_cert_store(context, roots->store_.get());
    return IsEmpty(roots->store_) ? CURLE_SSL_CACERT_BADFILE : CURLE_OK;
  }

  void Refresh() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const absl::Time now = absl::Now();
    if (absl::AbsDuration(now - checked_) < absl::Seconds(1)) return;
    checked_ = now;
    const std::string pem =
        ca_file_.empty() ? SystemRootsInPem() : ReadTextFile(ca_file_).value_or("");
    if (store_ != nullptr && pem == pem_) return;
    if (store_ != nullptr) changed_ = now;
    pem_ = pem;
    store_ = StoreOf(pem);
  }

  const std::string ca_file_;
  absl::Mutex mutex_;
  std::string pem_ ABSL_GUARDED_BY(mutex_);
  Store store_ ABSL_GUARDED_BY(mutex_) = {nullptr, X509_STORE_free};
  absl::Time checked_ ABSL_GUARDED_BY(mutex_);
  absl::Time changed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status CheckCaFile(std::string_view flag, const std::string& path) {
  if (path.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> pem = ReadTextFile(path);
  if (pem.ok() && !IsEmpty(StoreOf(*pem))) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "cannot use ", flag, ": ",
      pem.ok() ? path + " holds no certificate in PEM" : pem.status().message(),
      "; name a file of -----BEGIN CERTIFICATE----- blocks, or leave it out to trust the "
      "system's roots"));
}

void Trust(void* curl, const std::string& ca_file) {
  static absl::Mutex mutex(absl::kConstInit);
  static auto& all = *new std::map<std::string, Roots>;
  const absl::MutexLock lock(mutex);
  all.try_emplace(ca_file, ca_file).first->second.Apply(curl);
}

std::string SystemRootsInPem() {
  const auto read = [](const char* path) {
    return ReadTextFile(absl::NullSafeStringView(path)).value_or("");
  };
  std::string pem;
  // Debian, Red Hat, SUSE and Alpine; and libcurl's own, for an image that has none.
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",
                             "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                             "/etc/ssl/cert.pem", curl_version_info(CURLVERSION_NOW)->cainfo}) {
    if (pem.empty()) pem = read(bundle);
  }
  return absl::StrCat(pem, "\n", read(std::getenv("SSL_CERT_FILE")), "\n");
}

}  // namespace oncepay
