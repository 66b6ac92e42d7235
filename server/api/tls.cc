#include "api/tls.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/periodic.h"
#include "base/text.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

namespace tls = grpc::experimental;

absl::Status Unusable(std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat("cannot use the TLS files: ", cause));
}

template <typename T>
std::unique_ptr<T, void (*)(T*)> ReadPem(const std::string& pem,
                                         T* (*read)(BIO*, T**, pem_password_cb*, void*),
                                         void (*free)(T*)) {
  const std::unique_ptr<BIO, int (*)(BIO*)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const auto no_password = [](char*, int, int, void*) { return 0; };
  return {read(input.get(), nullptr, no_password, nullptr), free};
}

absl::Time ToTime(const ASN1_TIME* time) {
  tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return absl::FromTM(parts, absl::UTCTimeZone());
}

// Returns when the certificate expires.
absl::StatusOr<absl::Time> CheckPair(const TlsFiles& pem) {
  const absl::Cleanup clear = ERR_clear_error;
  const auto cert = ReadPem(pem.cert, PEM_read_bio_X509, X509_free);
  const auto key = ReadPem(pem.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (cert == nullptr) return Unusable("--tls-cert holds no certificate in PEM");
  if (key == nullptr) return Unusable("--tls-key holds no private key in PEM without a password");
  if (X509_check_private_key(cert.get(), key.get()) != 1)
    return Unusable("the key does not match the certificate");
  const absl::Time expiry = ToTime(X509_get0_notAfter(cert.get()));
  if (expiry < absl::Now()) return Unusable("the certificate has expired");
  if (ToTime(X509_get0_notBefore(cert.get())) > absl::Now() + absl::Minutes(5))
    return Unusable("the certificate is not valid yet");
  return expiry;
}

absl::Status Install(const TlsFiles& pem, tls::InMemoryCertificateProvider& provider) {
  if (!pem.client_ca.empty()) {
    ABSL_RETURN_IF_ERROR(provider.UpdateRoot(pem.client_ca));
  }
  return provider.UpdateIdentityKeyCertPair(
      std::vector<tls::IdentityKeyOrSignerCertPair>{{pem.key, pem.cert}});
}

class WatchedTls final : public Tls {
 public:
  explicit WatchedTls(TlsFiles files) : files_(std::move(files)) {}

  absl::Status Start() {
    ABSL_RETURN_IF_ERROR(Reload());
    thread_.emplace(absl::Seconds(1), [this, last = absl::OkStatus()]() mutable {
      const absl::Status status = Reload();
      if (std::exchange(last, status) != status && !status.ok())
        Log(Level::kWarning, "keeping the last good TLS files", {{"error", status.message()}});
    });
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials() const override {
    ABSL_ASSIGN_OR_RETURN(auto options, tls::TlsServerCredentialsOptions::Create(provider_));
    if (!files_.client_ca.empty()) {
      options.set_root_certificate_provider(provider_);
      options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    }
    return tls::TlsServerCredentials(options);
  }

  absl::Status CheckCurrent() const override {
    return absl::ToUnixSeconds(absl::Now()) <= expiry_
               ? absl::OkStatus()
               : absl::FailedPreconditionError("the TLS certificate has expired");
  }

 private:
  absl::Status Reload() {
    TlsFiles pem;
    ABSL_ASSIGN_OR_RETURN(pem.cert, ReadTextFile(files_.cert));
    ABSL_ASSIGN_OR_RETURN(pem.key, ReadTextFile(files_.key));
    if (!files_.client_ca.empty()) {
      ABSL_ASSIGN_OR_RETURN(pem.client_ca, ReadTextFile(files_.client_ca));
      if (pem.client_ca.empty()) return Unusable("--tls-client-ca is empty");
    }
    std::string content = pem.cert + pem.key + pem.client_ca;
    if (content == installed_ && !content.empty()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const absl::Time expiry, CheckPair(pem));
    tls::InMemoryCertificateProvider trial;
    // Its check fails without a root.
    absl::Status valid = trial.UpdateRoot(pem.cert);
    valid.Update(Install(pem, trial));
    valid.Update(trial.ValidateCredentials());
    if (!valid.ok()) return Unusable(valid.message());
    ABSL_RETURN_IF_ERROR(Install(pem, *provider_));
    installed_ = std::move(content);
    expiry_ = absl::ToUnixSeconds(expiry);
    return absl::OkStatus();
  }

  const TlsFiles files_;
  const std::shared_ptr<tls::InMemoryCertificateProvider> provider_ =
      std::make_shared<tls::InMemoryCertificateProvider>();
  std::string installed_;
  std::atomic<int64_t> expiry_ = 0;
  std::optional<Periodic> thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Tls>> Tls::Load(const TlsFiles& files) {
  auto watched = std::make_unique<WatchedTls>(files);
  ABSL_RETURN_IF_ERROR(watched->Start());
  return watched;
}

}  // namespace oncepay
