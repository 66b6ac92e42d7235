#pragma once

// What the pages share that a payer's browser passes.

#include "http/web_handler.h"
#include "processing/records.h"

namespace oncepay {

// A request for such a page.
struct Visit {
  // Nothing if the path could be nobody's.
  static std::optional<Visit> Of(const RestRequest& request, std::string_view page_path);

  std::string attempt_id;
  std::string token;
  // From its query, or from its body if it is a POST.
  std::string form;
  bool is_post = false;
};

struct VisitedAttempt {
  bool AwaitsPayer() const;

  OwnedId payment_id;
  // As if it were the only attempt.
  pb::Payment payment;
};
// Nothing if there is none, or if it has no `return_url`. The token has yet to be checked.
absl::StatusOr<std::optional<VisitedAttempt>> FindVisited(Session& session,
                                                          const std::string& reference);

std::string Escaped(std::string_view text);
// Both texts are HTML.
RestResponse Html(int status, std::string_view heading, std::string_view content);
RestResponse NoSuchPayment();
RestResponse BackToShop(const pb::Payment& payment);

}  // namespace oncepay
