#pragma once

#include <string>
#include <string_view>

#include "oncepay/client.h"

namespace oncepay::cli {

// With control characters spelt out, so that a terminal shows users' text rather than obeys it.
std::string ForTerminal(std::string_view text);

// Such as "SUCCEEDED".
std::string NameOf(pb::PaymentStatus status);
std::string NameOf(pb::RefundStatus status);
std::string NameOf(pb::DisputeStatus status);

// Every field that is set, one a line.
void PrintInFull(const pb::Payment& payment);
// Prints any response: as one line of JSON, or as a table of the resources in it.
void Print(const google::protobuf::Message& response, bool json);
// One line of a stream.
void PrintEvent(const pb::Event& event, bool json);

}  // namespace oncepay::cli
