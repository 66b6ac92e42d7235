#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "google/protobuf/message.h"
#include "idempotency/mutation.h"

namespace oncepay {

struct Answer {
  // In Protobuf's encoding. A time that it leaves out is `create_time`.
  std::string resource;
  absl::Time create_time;
  // Absent if the call had no key.
  std::optional<absl::Time> key_expire_time;
  bool replayed = false;
};

// A mutation that asks for an effect. If its key holds an equal request, it gets that one's answer.
class Request : public Mutation {
 public:
  // `normalized` is such that equal requests are equal field by field. `defaulted_field` names one
  // that the caller left to the server's default, and that matches whatever the first call got.
  Request(Caller from, std::optional<Key> under, const google::protobuf::Message& normalized,
          std::optional<std::string_view> defaulted_field = {});

  void Conclude(absl::StatusOr<Committed> outcome) final;
  size_t bytes() const final { return serialized_.size(); }

  const std::string& serialized() const { return serialized_; }

  // What the key holds if this request gives that resource.
  Used Giving(std::string resource_id, std::string resource) const {
    return {std::move(resource_id), serialized_, std::move(resource)};
  }

  Reply<Answer> reply;

 private:
  absl::StatusOr<Answer> ToAnswer(absl::StatusOr<Committed> outcome) const;
  absl::Status CheckEqualTo(const Used& first) const;

  const google::protobuf::Descriptor& type_;
  std::string serialized_;
  std::optional<std::string_view> defaulted_field_;
};

}  // namespace oncepay
