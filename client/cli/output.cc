#include "cli/output.h"

#include <iostream>
#include <map>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/amount.h"
#include "cli/rows.h"
#include "google/protobuf/json/json.h"

namespace oncepay::cli {
namespace {

using google::protobuf::Message;

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

// Of each column. If these are all the rows, it is 0 for a column that is empty throughout.
std::vector<size_t> WidthsOf(const std::vector<Row>& rows, bool are_all) {
  std::vector<size_t> widths(rows.front().size());
  for (size_t column = 0; size_t& width : widths) {
    for (const Row& row : rows) width = std::max(width, Width(ForTerminal(row[column].second)));
    if (width > 0 || !are_all) width = std::max(width, rows.front()[column].first.size());
    ++column;
  }
  return widths;
}

void PrintLine(const Row& row, const std::vector<size_t>& widths, bool is_heading = false) {
  std::string line;
  for (size_t column = 0; column < row.size(); ++column) {
    if (widths[column] == 0) continue;
    const std::string cell = ForTerminal(is_heading ? row[column].first : row[column].second);
    line.append(cell).append(widths[column] - std::min(widths[column], Width(cell)) + 2, ' ');
  }
  std::cout << absl::StripTrailingAsciiWhitespace(line) << '\n';
}

void PrintTable(const std::vector<Row>& rows) {
  const std::vector<size_t> widths = WidthsOf(rows, /*are_all=*/true);
  PrintLine(rows.front(), widths, /*is_heading=*/true);
  for (const Row& row : rows) PrintLine(row, widths);
}

// Every wrapper has its resources in field 1.
const google::protobuf::FieldDescriptor* ResourcesOf(const Message& response) {
  return response.GetDescriptor()->FindFieldByNumber(1);
}

void PrintField(std::string_view name, std::string_view value) {
  if (!value.empty())
    std::cout << absl::StrFormat("%-20s %s\n", ForTerminal(name), ForTerminal(value));
}

void PrintMetadata(const google::protobuf::Map<std::string, std::string>& metadata) {
  for (const auto& [name, value] :
       std::map<std::string, std::string>(metadata.begin(), metadata.end()))
    PrintField("metadata." + name, value.empty() ? "\"\"" : value);
}

}  // namespace

std::string ForTerminal(std::string_view text, std::string_view kept) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](size_t at) {
      return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
    };
    const bool is_c1 = byte(i) == 0xC2 && byte(i + 1) >= 0x80 && byte(i + 1) < 0xA0;
    if (is_c1) ++i;
    if (is_c1 || (absl::ascii_iscntrl(text[i]) && !absl::StrContains(kept, text[i]))) {
      absl::StrAppendFormat(&safe, "\\x%02x", byte(i));
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string NameOf(pb::PaymentStatus status) { return Short(pb::PaymentStatus_Name(status)); }
std::string NameOf(pb::RefundStatus status) { return Short(pb::RefundStatus_Name(status)); }
std::string NameOf(pb::DisputeStatus status) { return Short(pb::DisputeStatus_Name(status)); }

void PrintInFull(const pb::Payment& payment) {
  const auto money = [&](int64_t amount) { return FormatMoney(amount, payment.currency()); };
  const auto print = PrintField;
  print("id", payment.id());
  print("status", NameOf(payment.status()));
  print("failure_code", payment.failure_code());
  print("failure_message", payment.failure_message());
  if (payment.failure_advice() != pb::FAILURE_ADVICE_UNSPECIFIED)
    print("failure_advice", Short(pb::FailureAdvice_Name(payment.failure_advice())));
  print("redirect_url", payment.next_action().redirect_url());
  print("action_expires", Time(payment.next_action().expire_time()));
  print("amount", money(payment.amount()));
  print("captured", money(payment.captured_amount()));
  print("refunded", money(payment.refunded_amount()));
  print("pending_refunds", money(payment.pending_refund_amount()));
  print("disputed", money(payment.disputed_amount()));
  print("capture_time", Time(payment.capture_time()));
  print("charge_expires", Time(payment.charge_expire_time()));
  print("hold_expires", Time(payment.capture_expire_time()));
  print("return_url", payment.return_url());
  print("off_session", payment.off_session() ? "yes" : "");
  print("capture_method",
        payment.capture_method() == pb::CAPTURE_METHOD_MANUAL ? "manual" : "automatic");
  print("reference", payment.reference());
  print("description", payment.description());
  print("customer", payment.customer());
  print("payment_method", payment.payment_method());
  print("method", TextOf(payment.method_summary()));
  print("payer", payment.payer());
  print("saved_method", payment.saved_method());
  print("verify_only", payment.verify_only() ? "yes" : "");
  print("page_reference", payment.page_reference());
  print("account", payment.account());
  print("processor", payment.processor());
  print("processor_reference", payment.processor_reference());
  print("created", Time(payment.create_time()));
  print("updated", Time(payment.update_time()));
  print("redacted", Time(payment.redact_time()));
  for (int number = 0; payment.authorizes_first() && number < payment.attempts_size(); ++number) {
    const pb::Attempt& attempt = payment.attempts(number);
    print(absl::StrCat("attempt.", number + 1),
          absl::StripTrailingAsciiWhitespace(
              absl::StrJoin({Short(pb::AttemptStatus_Name(attempt.status())), attempt.account(),
                             attempt.processor_reference(), attempt.failure_code()},
                            " ")));
  }
  PrintMetadata(payment.metadata());
}

void PrintInFull(const pb::Refund& refund) {
  PrintTable({RowOf(refund)});
  PrintField("failure_message", refund.failure_message());
  PrintMetadata(refund.metadata());
}

std::string WhyNobodyIsCharged(const pb::CreatePaymentRequest& request) {
  if (request.customer().empty() || !request.payment_method().empty() || request.hosted_page())
    return "";
  return "a customer without a payment method charges nobody: the payment stays PENDING until "
         "`oncepay payments confirm ID --payment-method TOKEN`";
}

std::string ToJson(const Message& message) {
  std::string text;
  google::protobuf::json::MessageToJsonString(
      message, &text,
      {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true})
      .IgnoreError();
  return text;
}

void ListPrinter::Add(const Message& page, bool is_last) {
  const auto& reflection = *page.GetReflection();
  const auto* resources = ResourcesOf(page);
  if (const auto* total = page.GetDescriptor()->FindFieldByName("total_size"))
    total_size_ = std::max(total_size_, reflection.GetInt32(page, total));
  if (json_ && !std::exchange(has_begun_, true)) std::cout << "{\"" << resources->name() << "\":[";
  std::vector<Row> rows;
  for (int i = 0; i < reflection.FieldSize(page, resources); ++i, ++printed_) {
    const Message& resource = reflection.GetRepeatedMessage(page, resources, i);
    if (json_) {
      std::cout << (printed_ > 0 ? "," : "") << ToJson(resource);
    } else {
      rows.push_back(RowOf(resource));
    }
  }
  if (widths_.empty() && !rows.empty()) {
    widths_ = WidthsOf(rows, is_last);
    PrintLine(rows.front(), widths_, /*is_heading=*/true);
  }
  for (const Row& row : rows) PrintLine(row, widths_);
  if (!is_last) return;
  if (json_) {
    std::cout << ']' << (total_size_ > 0 ? absl::StrCat(",\"total_size\":", total_size_) : "")
              << "}\n";
  } else if (printed_ == 0) {
    std::cerr << "No " << resources->name() << ".\n";
  } else if (total_size_ > 0) {
    std::cout << "Total: " << total_size_ << '\n';
  }
}

void Print(const Message& response, bool json) {
  if (json) {
    std::cout << ToJson(response) << '\n' << std::flush;
    return;
  }
  if (Row row = RowOf(response); !row.empty()) return PrintTable({std::move(row)});

  const auto& reflection = *response.GetReflection();
  const auto* resources = ResourcesOf(response);
  std::vector<Row> rows;
  if (!resources->is_repeated()) rows.push_back(RowOf(reflection.GetMessage(response, resources)));
  for (int i = 0; resources->is_repeated() && i < reflection.FieldSize(response, resources); ++i)
    rows.push_back(RowOf(reflection.GetRepeatedMessage(response, resources, i)));
  if (rows.empty()) {
    std::cerr << "No " << resources->name() << ".\n";
    return;
  }
  PrintTable(rows);
  const auto field = [&](const char* name) {
    return response.GetDescriptor()->FindFieldByName(name);
  };
  if (const auto* secret = field("secret"); secret != nullptr)
    std::cout << "Secret: " << ForTerminal(reflection.GetString(response, secret)) << '\n';
  if (const auto* replayed = field("replayed");
      replayed != nullptr && reflection.GetBool(response, replayed))
    std::cout << "Replayed: this is the first answer under that key.\n";
  if (const auto* total = field("total_size");
      total != nullptr && reflection.HasField(response, total))
    std::cout << "Total: " << reflection.GetInt32(response, total) << '\n';
  if (const auto* token = field("next_page_token");
      token != nullptr && reflection.HasField(response, token))
    std::cout << "More: --page-token " << ForTerminal(reflection.GetString(response, token))
              << '\n';
}

void PrintEvent(const pb::Event& event, bool json) {
  if (json) return Print(event, json);
  Row row = RowOf(event);
  std::erase_if(row, [](const auto& cell) { return cell.second.empty(); });
  std::cout << absl::StrJoin(row, "  ", [](std::string* out, const auto& cell) {
    *out += ForTerminal(cell.second);
  }) << '\n' << std::flush;
}

}  // namespace oncepay::cli
