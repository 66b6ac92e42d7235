#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "webhooks/options.h"
#include "webhooks/receipt.h"

namespace oncepay {

// Makes any number of POSTs at once, on the one thread that calls it. It dials only what MayDial
// lets it, through no proxy, follows no redirect, and gives each POST 15 s.
class Courier {
 public:
  struct Parcel {
    std::string url;
    std::vector<std::string> headers;
    std::string body;
  };

  explicit Courier(const WebhookOptions& options);
  // Abandons what is in flight, with no receipts.
  ~Courier();

  void Start(const Parcel& parcel, absl::AnyInvocable<void(const Receipt&)> then);
  // Waits up to `most` for something to happen, and hands out the receipts that are due.
  void Work(absl::Duration most);
  // Ends that wait. Safe from any thread.
  void Wake();
  size_t in_flight() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace oncepay
