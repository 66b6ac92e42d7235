// What a table shows of each kind of resource.
#pragma once

#include "oncepay/client.h"

namespace oncepay::cli {

// Cells with their headings.
using Row = std::vector<std::pair<std::string_view, std::string>>;

// Empty for a message that only wraps others.
Row RowOf(const google::protobuf::Message& message);

std::string Time(const google::protobuf::Timestamp& time);
// An enum's value without its prefix.
std::string Short(const std::string& name);
// Such as "visa 4242 12/2034".
std::string TextOf(const pb::MethodSummary& method);

}  // namespace oncepay::cli
