#include "transport/net/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/text.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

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

}  // namespace

absl::StatusOr<std::unique_ptr<Tls>> Tls::Watch(const TlsFiles& files, Install install) {
  std::unique_ptr<Tls> tls(new Tls(files, std::move(install)));
  ABSL_RETURN_IF_ERROR(tls->Reload());
  tls->thread_.emplace(absl::Seconds(1), [self = tls.get(), last = absl::OkStatus()]() mutable {
    const absl::Status status = self->Reload();
    if (std::exchange(last, status) != status && !status.ok())
      Log(Level::kWarning, "keeping the last good TLS files", {{"error", status.message()}});
  });
  return tls;
}

absl::Status Tls::CheckCurrent() const {
  return absl::ToUnixSeconds(absl::Now()) <= expiry_
             ? absl::OkStatus()
             : absl::FailedPreconditionError("the TLS certificate has expired");
}

absl::Status Tls::Reload() {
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
  if (const absl::Status status = install_(pem); !status.ok()) return Unusable(status.message());
  installed_ = std::move(content);
  expiry_ = absl::ToUnixSeconds(expiry);
  return absl::OkStatus();
}

}  // namespace oncepay
