#pragma once

#include <optional>
#include <string>

#include "google/protobuf/json/json.h"

namespace oncepay {

// One line of ProtoJSON, with the protos' own names, and by default with zeros and empty lists
// spelt out.
inline std::string ToJson(const google::protobuf::Message& message, bool with_zeros = true) {
  std::string text;
  // It fails only for a time or an Any that none of our messages can hold.
  google::protobuf::json::MessageToJsonString(
      message, &text,
      {.always_print_fields_with_no_presence = with_zeros, .preserve_proto_field_names = true})
      .IgnoreError();
  return text;
}

// Nothing for a message with no field set.
inline std::optional<std::string> ToJsonIfSet(const google::protobuf::Message& message) {
  if (message.ByteSizeLong() == 0) return std::nullopt;
  return ToJson(message, /*with_zeros=*/false);
}

}  // namespace oncepay
