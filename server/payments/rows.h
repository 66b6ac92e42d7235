// Payments and refunds as rows.

#pragma once

#include <string>
#include <string_view>

#include "domain/resources.h"
#include "postgres/session.h"

namespace oncepay {

// `sql` with `$payment` and `$refund` replaced by the columns, of `p` and `r`, that these read.
std::string WithColumns(std::string_view sql);
pb::Payment ReadPayment(const Row& row, size_t first_column = 0);
pb::Refund ReadRefund(const Row& row, size_t first_column = 0);

// Empty for no entries.
std::string MetadataToJson(const google::protobuf::Map<std::string, std::string>& metadata);

}  // namespace oncepay
