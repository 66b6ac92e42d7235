// What the commands share: their arguments, and the ways to declare them.
#pragma once

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/amount.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace oncepay::cli {

// Only one command runs, so they share one set.
struct Arguments {
  std::string id, key, amount, amount_minor, currency, description, reference, payment_method,
      customer, item, method, page_token, results, url, return_url, reason, processor_reference,
      min_amount, max_amount, payout, account, payer, action_timeout;
  std::vector<std::string> metadata, event_types, fallbacks;
  bool manual_capture = false;
  bool off_session = false;
  bool hosted_page = false;
  bool save_payment_method = false;
  bool verify_only = false;
  bool past_action = false;
  bool total = false;
  bool all = false;
  bool closed = false;
  bool dry_run = false;
  bool wait = false;
  int quantity = 1;
  int page_size = 0;
  int64_t after = 0;
  std::optional<int64_t> cursor;
  int64_t count = 0;
  pb::PaymentStatus status = pb::PAYMENT_STATUS_UNSPECIFIED;
  pb::RefundStatus refund_status = pb::REFUND_STATUS_UNSPECIFIED;
  pb::DisputeStatus dispute_status = pb::DISPUTE_STATUS_UNSPECIFIED;
  std::optional<absl::Time> first_sent;
  TypedRange range;

  absl::Status AddMetadataTo(google::protobuf::Map<std::string, std::string>& entries) const {
    for (const std::string& entry : metadata) {
      const size_t sign = entry.find('=');
      if (sign == std::string::npos)
        return absl::InvalidArgumentError("--metadata must be NAME=VALUE");
      entries[entry.substr(0, sign)] = entry.substr(sign + 1);
    }
    return absl::OkStatus();
  }

  template <typename Request>
  absl::Status AddPayerTo(Request& request) const {
    request.set_payment_method(payment_method);
    request.set_customer(customer);
    request.set_account(account);
    request.set_return_url(return_url);
    request.set_off_session(off_session);
    request.set_hosted_page(hosted_page);
    request.set_payer(payer);
    request.set_save_payment_method(save_payment_method);
    if (!action_timeout.empty()) {
      absl::Duration timeout;
      if (!absl::ParseDuration(absl::AsciiStrToLower(absl::StripAsciiWhitespace(action_timeout)),
                               &timeout))
        return absl::InvalidArgumentError(
            "--action-timeout must have a unit, as 90s, 30m and 23h do");
      request.mutable_action_timeout()->set_seconds(absl::ToInt64Seconds(timeout));
    }
    for (const std::string& fallback : fallbacks) {
      const std::vector<std::string> parts = absl::StrSplit(fallback, absl::MaxSplits(':', 2));
      if (parts.size() < 2)
        return absl::InvalidArgumentError("--fallback must be ACCOUNT:PAYMENT_METHOD[:CUSTOMER]");
      pb::Fallback& way = *request.add_fallbacks();
      way.set_account(parts[0]);
      way.set_payment_method(parts[1]);
      if (parts.size() > 2) way.set_customer(parts[2]);
    }
    return absl::OkStatus();
  }

  Idempotency idempotency() const { return {key, first_sent}; }
  absl::StatusOr<int64_t> MinorUnits(const std::string& in_currency) const {
    return amount.empty()
               ? ParseMinorUnits(amount_minor)
               : ParseAmount(amount,
                             absl::AsciiStrToUpper(absl::StripAsciiWhitespace(in_currency)));
  }
};
inline Arguments given;

inline void Set(absl::Time time, google::protobuf::Timestamp& timestamp) {
  timestamp.set_seconds(absl::ToUnixSeconds(time));
  timestamp.set_nanos(static_cast<int>(absl::ToTimespec(time).tv_nsec));
}

// An unset shell variable must not turn a partial refund into a full one, or a key into a new one:
// neither by leaving a value blank, nor by letting an option take the next one as its value.
inline std::string NotAnOption(const std::string& text) {
  return text.starts_with("--") ? "lacks its value" : "";
}
inline std::string NotBlank(const std::string& text) {
  return absl::StripAsciiWhitespace(text).empty() ? "must not be blank" : NotAnOption(text);
}

// CLI11 would read 010 as octal.
inline std::string Decimal(std::string text) {
  while (text.size() > 1 && text.front() == '0') text.erase(0, 1);
  return text;
}

// A subcommand, with the options that several have.
class Subcommand {
 public:
  explicit Subcommand(CLI::App* app) : app_(app) {}
  template <typename Value>
  Subcommand& Option(const char* name, Value& value, const char* help, bool required = false) {
    if constexpr (std::is_same_v<Value, bool>) {
      app_->add_flag(name, value, help);
    } else {
      CLI::Option* option =
          app_->add_option(name, value, help)->required(required)->allow_extra_args(false);
      if constexpr (std::is_integral_v<Value> || std::is_same_v<Value, std::optional<int64_t>>)
        option->transform(Decimal);
      option->check(option->check_lname("description") ? NotAnOption : NotBlank);
    }
    return *this;
  }
  Subcommand& Range() {
    return Option("--from,--since", given.range.from,
                  "Only from then on: 2026-03, 2026-03-03 or a time")
        .Option("--to,--until", given.range.to, "Only before then")
        .Option("--during", given.range.during, "Only in this month or on this day");
  }
  Subcommand& Id(const char* name = "id") { return Option(name, given.id, "", /*required=*/true); }
  Subcommand& FirstSent() {
    app_->add_option_function<std::string>(
        "--first-sent",
        [](const std::string& text) {
          const absl::StatusOr<TimeRange> period = ParsePeriod("", text, Zone());
          if (!period.ok())
            throw CLI::ValidationError(
                "--first-sent", "must be a time such as 2026-01-31T09:30:00Z, or a UTC date");
          given.first_sent = period->start;
        },
        "When the key was first sent");
    return *this;
  }
  Subcommand& Metadata() { return Option("--metadata", given.metadata, "NAME=VALUE; may repeat"); }
  Subcommand& Keyed() {
    app_->add_option("--key", given.key,
                     "The idempotency key; without it, every run is a new request")
        ->check(NotBlank);
    return FirstSent();
  }
  Subcommand& Amount() {
    app_->add_option("--amount", given.amount, "In the currency's own decimals, such as 10.50")
        ->check(NotBlank)
        ->excludes(
            app_->add_option("--amount-minor", given.amount_minor, "In minor units, such as 1050")
                ->check(NotBlank));
    return *this;
  }
  Subcommand& Payer() {
    return Option("--payment-method", given.payment_method,
                  "The processor's token, or a saved method")
        .Option("--hosted-page", given.hosted_page,
                "Or let the payer choose, on the processor's page")
        .Option("--payer", given.payer, "Your own id for the person")
        .Option("--save-payment-method", given.save_payment_method, "Save the card for that payer")
        .Option("--action-timeout", given.action_timeout, "How long the payer has, such as 23h")
        .Option("--customer", given.customer, "The processor's token for the payer")
        .Option("--account", given.account, "The account to charge at")
        .Option("--fallback", given.fallbacks,
                "ACCOUNT:PAYMENT_METHOD[:CUSTOMER] to try next; may repeat")
        .Option("--return-url", given.return_url,
                "Where the payer returns from a page, or after authenticating")
        .Option("--off-session", given.off_session, "The payer is absent");
  }
  Subcommand& AtAccount() { return Option("--account", given.account, "Only at this account"); }
  Subcommand& Reference() {
    return Option("--reference", given.reference, "Your own name for it, such as an order number");
  }
  Subcommand& Paged() {
    return Option("--page-size", given.page_size, "Up to 1000")
        .Option("--page-token", given.page_token, "From the page before")
        .Option("--all", given.all, "Every page");
  }
  template <typename Enum>
  Subcommand& Status(const std::string& flag, Enum& status, const char* help) {
    app_->add_option_function<std::string>(
        flag,
        [flag, &status](const std::string& text) {
          const std::string wanted = absl::StrReplaceAll(
              absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text)), {{"-", "_"}});
          const auto& values = *google::protobuf::GetEnumDescriptor<Enum>();
          std::vector<std::string> names;
          for (int i = 0; i < values.value_count(); ++i) {
            status = static_cast<Enum>(values.value(i)->number());
            if (wanted == values.value(i)->name() || wanted == NameOf(status)) return;
            if (i > 0) names.push_back(absl::AsciiStrToLower(NameOf(status)));
          }
          throw CLI::ValidationError(flag, "must be one of " + absl::StrJoin(names, ", "));
        },
        help);
    return *this;
  }

 private:
  CLI::App* app_;
};

// A command that calls a mutation with the given id and key.
template <typename Request, typename Response>
auto ById(absl::StatusOr<Response> (Client::*method)(const Request&, Idempotency) const) {
  return [method](const Client& client) {
    Request request;
    request.set_id(given.id);
    return (client.*method)(request, given.idempotency());
  };
}

class CommandList {
 public:
  explicit CommandList(CLI::App& app) : app_(app) {}

  void BeginGroup(const char* name, const char* help) {
    group_ = app_.add_subcommand(name, help)->require_subcommand(1);
  }
  void EndGroup() { group_ = &app_; }

  Subcommand AddRaw(const char* name, const char* help, Command command) {
    CLI::App* subcommand = group_->add_subcommand(name, help);
    commands_[subcommand] = std::move(command);
    return Subcommand(subcommand);
  }
  // Prints the response that `call(client)` returns.
  template <typename Call>
  Subcommand Add(const char* name, const char* help, Call call) {
    return AddRaw(name, help, [call](const Client& client, bool json) {
      const auto response = call(client);
      if (response.ok()) Print(*response, json);
      return response.status();
    });
  }

  const Commands& commands() const { return commands_; }

 private:
  CLI::App& app_;
  CLI::App* group_ = &app_;
  Commands commands_;
};

}  // namespace oncepay::cli
