#include "api/batch.h"

#include <atomic>

#include "absl/strings/str_cat.h"
#include "api/methods.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

using Result = pb::BatchCreatePaymentsResponse::Result;

using limits::kResultBytes;

// Finishes the call when the last item lets go of it.
class OpenBatch {
 public:
  explicit OpenBatch(OwnedCall call) : call_(std::move(call)) {}
  ~OpenBatch() { Finish(std::move(call_), absl::OkStatus()); }

  void SetResult(const absl::StatusOr<Answer>& answer, Result& result) {
    const absl::Status status =
        answer.ok() ? ToResponse(*answer, *result.mutable_response()) : answer.status();
    if (status.ok()) return;
    *result.mutable_error() = ToRpcStatus(status);
    if (absl::IsInternal(status) && !logged_.exchange(true))
      Log(Level::kError, "a batch item failed", {{"cause", status.message()}});
  }

 private:
  OwnedCall call_;
  std::atomic<bool> logged_ = false;
};

absl::StatusOr<std::unique_ptr<CreateCall>> Prepare(
    const Call& call, const Caller& caller, absl::Time first_sent,
    const pb::BatchCreatePaymentsRequest::Item& item) {
  ABSL_RETURN_IF_ERROR(CheckKnownFields(item));
  std::optional<Key> key;
  if (!item.idempotency_key().empty()) {
    ABSL_ASSIGN_OR_RETURN(std::string hash, HashKey(kCreatePayment, item.idempotency_key()));
    key = {std::move(hash), first_sent};
  } else if (call.backend().key_required) {
    return CallerError(absl::StatusCode::kInvalidArgument, "IDEMPOTENCY_KEY_MISSING",
                       "Set the item's idempotency_key to a unique value such as a UUID.");
  }
  return call.backend().payment_creator.Prepare(caller, std::move(key), item.request(),
                                                /*in_batch=*/true);
}

void Create(OwnedCall call, const pb::BatchCreatePaymentsRequest& request,
            pb::BatchCreatePaymentsResponse& response) {
  if (const absl::Status known = CheckOwnFields(request); !known.ok())
    return Finish(std::move(call), known);
  if (request.items().empty() || request.items_size() > limits::kBatchItems) {
    return Finish(std::move(call),
                  InvalidField("items", absl::StrCat("must have 1 to ", limits::kBatchItems,
                                                     " entries, not ", request.items_size())));
  }
  const absl::StatusOr<absl::Time> first_sent = FirstSentFromHeaders(call->headers());
  if (!first_sent.ok()) return Finish(std::move(call), first_sent.status());

  const Caller caller = call->caller();
  std::vector<std::unique_ptr<CreateCall>> mutations;
  std::vector<Result*> results;
  mutations.reserve(request.items_size());
  size_t bytes = 0;
  for (const auto& item : request.items()) {
    Result& result = *response.add_results();
    auto mutation = Prepare(*call, caller, *first_sent, item);
    if (mutation.ok()) {
      // Its first attempt may yet repeat its tokens.
      const size_t tokens =
          item.request().payment_method().size() + item.request().customer().size();
      bytes += (*mutation)->created.resource.size() + kResultBytes +
               ((*mutation)->awaits_ways ? tokens : 0);
      mutations.push_back(*std::move(mutation));
      results.push_back(&result);
    } else {
      *result.mutable_error() = ToRpcStatus(mutation.status());
      bytes += result.ByteSizeLong() + 8;
    }
  }
  if (bytes > limits::kResponseBytes) {
    return Finish(
        std::move(call),
        InvalidField("items", "would give an answer of more than 4 MiB; send fewer at a time"));
  }

  PaymentCreator& creator = call->backend().payment_creator;
  const auto batch = std::make_shared<OpenBatch>(std::move(call));
  for (size_t i = 0; i < mutations.size(); ++i) {
    mutations[i]->reply = [batch, result = results[i]](const absl::StatusOr<Answer>& answer) {
      batch->SetResult(answer, *result);
    };
  }
  creator.SubmitAll(std::move(mutations));
}

}  // namespace

void ServeBatch(OwnedCall call, const pb::BatchCreatePaymentsRequest& request,
                pb::BatchCreatePaymentsResponse* response) {
  const Admission::Load load{
      .calls = 1, .bytes = kResultBytes * std::min(request.items_size(), limits::kBatchItems)};
  Admit(std::move(call), load, [&request, response](OwnedCall admitted) {
    Create(std::move(admitted), request, *response);
  });
}

}  // namespace oncepay
