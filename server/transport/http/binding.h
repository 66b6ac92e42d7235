#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "http/url.h"

namespace oncepay {

// Where a method's google.api.http option puts it.
class Binding {
 public:
  // Aborts unless the option is of a form that this serves: literal and `{field}` segments, an
  // optional `:verb`, and a body of `*` or none.
  explicit Binding(const google::protobuf::MethodDescriptor& method);

  // Such as "POST" and "/v1/payments/{id}:cancel".
  const std::string& http_method() const { return http_method_; }
  const std::string& pattern() const { return pattern_; }
  bool has_body() const { return has_body_; }
  bool IsInPath(std::string_view field) const;
  // Whether success is 201.
  bool creates_one() const { return creates_one_; }
  // Whether `Prefer: wait` sets its deadline.
  bool waits() const { return waits_; }

  // The fields that `path` gives, if it is this route's.
  std::optional<Form> Match(std::string_view path) const;

 private:
  std::string http_method_;
  std::string pattern_;
  std::vector<std::string> segments_;
  std::string verb_;
  bool has_body_;
  bool creates_one_;
  bool waits_;
};

}  // namespace oncepay
