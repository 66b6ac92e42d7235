#pragma once

#include <string>
#include <string_view>

#include "oncepay/client.h"
#include "oncepay/time_range.h"

namespace oncepay::cli {

// From --time-zone.
inline Zone time_zone;

// With control characters spelt out, so that a terminal shows users' text rather than obeys it.
std::string ForTerminal(std::string_view text, std::string_view kept = "");

// Such as "SUCCEEDED".
std::string NameOf(pb::PaymentStatus status);
std::string NameOf(pb::RefundStatus status);
std::string NameOf(pb::DisputeStatus status);

// Empty unless the request names a payer, and so looks like a charge, but is none.
std::string WhyNobodyIsCharged(const pb::CreatePaymentRequest& request);

std::string ToJson(const google::protobuf::Message& message);

// Prints the pages of a list, as they come, as if they were one page.
class ListPrinter {
 public:
  explicit ListPrinter(bool json) : json_(json) {}
  void Add(const google::protobuf::Message& page, bool is_last);

 private:
  const bool json_;
  bool has_begun_ = false;
  int64_t printed_ = 0;
  int total_size_ = 0;
  std::vector<size_t> widths_;
};

// Every field that is set, one a line.
void PrintInFull(const pb::Refund& refund);
void PrintInFull(const pb::Payment& payment);
// Prints any response: as one line of JSON, or as a table of the resources in it.
void Print(const google::protobuf::Message& response, bool json);
// One line of a stream.
void PrintEvent(const pb::Event& event, bool json);

}  // namespace oncepay::cli
