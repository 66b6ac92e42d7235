#include "adapters/request.h"

namespace oncepay {

Task<absl::StatusOr<HttpResponse>> SendInTurn(const Context& context, HttpRequest request,
                                              std::string endpoint, absl::Time send_by) {
  if (!co_await context.throttle.AwaitTurn(context.http, context.rank, endpoint, context.deadline))
    co_return absl::UnavailableError("the request's turn under the processor's rate did not come");
  if (absl::Now() >= send_by) co_return absl::UnavailableError("the request's turn came too late");
  request.deadline = context.deadline;
  context.health.NoteSent(absl::Now());
  absl::StatusOr<HttpResponse> response = co_await context.http.Send(std::move(request));
  context.health.NoteEnded(response.ok() && response->status < 500);
  co_return response;
}

}  // namespace oncepay
