#include "accounts/sealing.h"

#include <nlohmann/json.hpp>

#include "base/crypto.h"

namespace oncepay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProcessorCredentials, url, api_key, webhook_secrets,
                                                merchant_account, report_key)

SecretsKeys::SecretsKeys(const std::vector<std::string>& given) {
  for (const std::string& key : given) keys_.push_back(HmacSha256(key, "Oncepay's accounts"));
}

absl::StatusOr<std::string> SecretsKeys::Seal(const std::string& name,
                                              const ProcessorCredentials& credentials) const {
  if (!empty()) return oncepay::Seal(keys_.front(), name, nlohmann::json(credentials).dump());
  if (credentials == ProcessorCredentials()) return "";
  return absl::InvalidArgumentError(
      "give --secrets-key or --secrets-key-file, under which credentials are stored; `openssl rand "
      "-hex 32` makes one");
}

absl::StatusOr<ProcessorCredentials> SecretsKeys::Open(const Account& account) const {
  const std::string sealed = account.sealed_credentials.value_or("");
  if (sealed.empty()) return ProcessorCredentials();
  for (const std::string& key : keys_) {
    if (const std::optional<std::string> json = Unseal(key, account.name, sealed))
      return nlohmann::json::parse(*json).get<ProcessorCredentials>();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the credentials of the account ", account.name,
                   empty() ? " need a --secrets-key" : " were sealed under another --secrets-key",
                   "; give the one that it was added with"));
}

}  // namespace oncepay
