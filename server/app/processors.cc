#include "app/processors.h"

#include "absl/strings/str_cat.h"
#include "adapters/adyen/adyen.h"
#include "adapters/sandbox/sandbox.h"
#include "adapters/stripe/stripe.h"
#include "http/url.h"

namespace oncepay {
namespace {

const Adapter* AdapterOf(bool sandbox_reports_later, std::string_view processor) {
  if (processor == kStripeName) return &StripeAdapter();
  if (processor == kAdyenName) return &AdyenAdapter();
  return processor == kSandboxName ? &SandboxAdapter(sandbox_reports_later) : nullptr;
}

}  // namespace

std::string NameOf(ProcessorKind processor) {
  return processor == ProcessorKind::kNone ? "" : NameIn(kProcessorNames, processor);
}

const ProcessorFlags* FlagsOf(const Settings& settings, std::string_view processor) {
  if (processor == kStripeName) return &settings.stripe;
  return processor == kAdyenName ? &settings.adyen : nullptr;
}

ProcessorCredentials CredentialsIn(const Settings& settings, std::string_view processor) {
  const ProcessorFlags* flags = FlagsOf(settings, processor);
  return flags != nullptr ? flags->credentials : ProcessorCredentials();
}

absl::Status CheckCredentials(const Settings& settings, std::string_view processor,
                              ProcessorCredentials credentials) {
  if (processor != NameOf(settings.processor)) {
    if (!credentials.url.empty() && !IsProtectedUrl(credentials.url)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--", processor, "-url must be an https URL, or an http URL on loopback"));
    }
    if (credentials.webhook_secrets.empty()) return absl::OkStatus();

    credentials = {"https://unused/v1", "unused", credentials.webhook_secrets,
                   credentials.merchant_account};
  }
  return AdapterOf(false, processor)->Check(credentials);
}

absl::Status CheckProcessorFlags(const Settings& settings) {
  for (const std::string_view processor : {kStripeName, kAdyenName})
    ABSL_RETURN_IF_ERROR(CheckCredentials(settings, processor, CredentialsIn(settings, processor)));
  return absl::OkStatus();
}

AccountDirectory::Options DirectoryOptions(const Settings& settings) {
  return {std::bind_front(AdapterOf, settings.sandbox_reports_later),
          settings.secrets_keys,
          settings.processor_rate,
          settings.processor_timeout,
          settings.action_timeout,
          settings.failover_after,
          NameOf(settings.processor),
          CredentialsIn(settings, NameOf(settings.processor))};
}

absl::StatusOr<std::unique_ptr<AccountDirectory>> OpenDirectory(const Settings& settings,
                                                                Pool& pool, bool with_flags) {
  ABSL_RETURN_IF_ERROR(with_flags ? Check(settings)
                                  : Check({.secrets_keys = settings.secrets_keys}));
  AccountDirectory::Options options = DirectoryOptions(settings);
  if (!with_flags) options.processor.clear();
  auto accounts = std::make_unique<AccountDirectory>(std::move(options));
  ABSL_RETURN_IF_ERROR(pool.Insist([&](Session& session) { return accounts->Refresh(session); }));
  return accounts;
}

}  // namespace oncepay
