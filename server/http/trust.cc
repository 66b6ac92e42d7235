#include "http/trust.h"

#include <curl/curl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

namespace oncepay {
namespace {

using Store = std::shared_ptr<X509_STORE>;
// Paths by inode and time of change, so that links count once and a replacement shows.
using Files = std::map<std::pair<ino_t, absl::Time>, std::string>;

bool AddFile(const char* path, Files& files) {
  struct stat facts{};
  if (path == nullptr || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) return false;
  files.try_emplace({facts.st_ino, absl::TimeFromTimespec(facts.st_ctim)}, path);
  return true;
}

Files FindFiles(const std::string& ca_file) {
  Files files;
  if (!ca_file.empty()) {
    AddFile(ca_file.c_str(), files);
    return files;
  }
  // Debian, Red Hat, SUSE and Alpine; and libcurl's own, for an image that has none.
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",
                             "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                             "/etc/ssl/cert.pem", curl_version_info(CURLVERSION_NOW)->cainfo}) {
    if (AddFile(bundle, files)) break;
  }
  AddFile(std::getenv("SSL_CERT_FILE"), files);
  for (const std::string_view directory :
       absl::StrSplit(absl::NullSafeStringView(std::getenv("SSL_CERT_DIR")), ':')) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; entry != end;
         entry.increment(error))
      AddFile(entry->path().c_str(), files);
  }
  return files;
}

Store Load(const Files& files) {
  Store store(X509_STORE_new(), X509_STORE_free);
  // As libcurl has it: an intermediate may be what is trusted.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  for (const auto& [version, path] : files) X509_STORE_load_file(store.get(), path.c_str());
  ERR_clear_error();
  return store;
}

std::vector<const X509*> CertificatesIn(const Store& store) {
  std::vector<const X509*> certificates;
  const auto* objects = X509_STORE_get0_objects(store.get());
  for (int i = 0; i < sk_X509_OBJECT_num(objects); ++i) {
    if (const X509* certificate = X509_OBJECT_get0_X509(sk_X509_OBJECT_value(objects, i)))
      certificates.push_back(certificate);
  }
  return certificates;
}

// One store for all connections. libcurl would keep a copy for each thread, for a day.
class Roots {
 public:
  static Roots& Of(const std::string& ca_file) {
    static absl::Mutex mutex(absl::kConstInit);
    static auto& all = *new std::map<std::string, Roots>;
    const absl::MutexLock lock(mutex);
    return all.try_emplace(ca_file, ca_file).first->second;
  }
  explicit Roots(std::string ca_file) : ca_file_(std::move(ca_file)) {}

  absl::Status Apply(CURL* curl) {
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
    if (!is_empty_) return absl::OkStatus();
    return absl::UnavailableError(absl::StrCat(ca_file_.empty() ? "the system's store" : ca_file_,
                                               " holds no certificate in PEM"));
  }

 private:
  // libcurl calls it only for TLS, so a server that needs no roots never reads them.
  static CURLcode Install(CURL* /*curl*/, SSL_CTX* context, Roots* roots) {
    const absl::MutexLock lock(roots->mutex_);
    roots->Refresh();
    SSL_CTX_set1_cert_store(context, roots->store_.get());
    return CURLE_OK;
  }

  void Refresh() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const absl::Time now = absl::Now();
    if (absl::AbsDuration(now - checked_) < absl::Seconds(1)) return;
    checked_ = now;
    Files files = FindFiles(ca_file_);
    if (store_ != nullptr && files == files_) return;
    if (store_ != nullptr) changed_ = now;
    files_ = std::move(files);
    store_ = Load(files_);
    is_empty_ = CertificatesIn(store_).empty();
  }

  const std::string ca_file_;
  absl::Mutex mutex_;
  Files files_ ABSL_GUARDED_BY(mutex_);
  Store store_ ABSL_GUARDED_BY(mutex_);
  bool is_empty_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Time checked_ ABSL_GUARDED_BY(mutex_);
  absl::Time changed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status CheckCaFile(std::string_view flag, const std::string& path) {
  if (path.empty()) return absl::OkStatus();
  const Files files = FindFiles(path);
  if (!CertificatesIn(Load(files)).empty()) return absl::OkStatus();
  const bool is_readable = !files.empty() && access(path.c_str(), R_OK) == 0;
  return absl::InvalidArgumentError(absl::StrCat(
      "cannot use ", flag, ": ", path,
      is_readable ? " holds no certificate in PEM, or a broken one"
                  : " is not a file that can be read",
      "; name a file of -----BEGIN CERTIFICATE----- blocks, or leave the flag out to trust the "
      "system's roots"));
}

absl::Status Trust(void* curl, const std::string& ca_file) {
  return Roots::Of(ca_file).Apply(curl);
}

std::string SystemRootsInPem() {
  const Store store = Load(FindFiles(""));
  const std::unique_ptr<BIO, int (*)(BIO*)> pem(BIO_new(BIO_s_mem()), BIO_free);
  for (const X509* certificate : CertificatesIn(store)) PEM_write_bio_X509(pem.get(), certificate);
  std::string text(BIO_ctrl_pending(pem.get()), '\0');
  BIO_read(pem.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

}  // namespace oncepay
