#include "transport/grpc/service.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/impl/server_callback_handlers.h>
#include <grpcpp/server_context.h>

#include <ranges>

#include "absl/log/absl_check.h"
#include "base/errors.h"
#include "transport/net/transfer.h"

namespace oncepay {
namespace {

using google::protobuf::Message;
using grpc::ByteBuffer;
using Context = grpc::CallbackServerContext;
using Wire = grpc::SerializationTraits<Message>;
using UnaryReactor = grpc::ServerReadReactor<ByteBuffer>;
using StreamReactor = grpc::ServerBidiReactor<ByteBuffer, ByteBuffer>;

std::string_view View(const grpc::string_ref& text) { return {text.data(), text.size()}; }

void Serialize(const Message& message, ByteBuffer& bytes) {
  bool is_owned = false;
  bytes.Clear();
  ABSL_CHECK(Wire::Serialize(message, &bytes, &is_owned).ok());
}

// Reads one request, and hands it to its handler.
template <typename Reactor>
class RpcCall : public Reactor, protected Transport, private Arrivals::Entry {
 public:
  // A stream has no `answer`.
  RpcCall(const RpcService::Shared& shared, const Handler& handler, Context& context,
          ByteBuffer* answer = nullptr)
      : shared_(shared), handler_(handler), context_(context), answer_(answer) {}

  Reactor* Begin() {
    size_t bytes = 0;
    for (const auto& [header, value] : context_.client_metadata())
      bytes += header.size() + value.size() + kHeaderOverhead;
    transfer_.Hold(Transfer::kRequest, bytes);
    this->StartRead(&bytes_);
    shared_.arrivals.Add(*this);
    return this;
  }

 protected:
  Transfer& transfer() { return transfer_; }

 private:
  void OnReadDone(bool ok) final {
    if (!shared_.arrivals.Remove(*this)) return;
    transfer_.Release();
    request_.reset(handler_.request_prototype->New());
    if (!ok || !Wire::Deserialize(&bytes_, request_.get()).ok()) {
      return Reactor::Finish(
          {grpc::INVALID_ARGUMENT,
           "The request is missing or malformed, or has text that is not UTF-8."});
    }
    response_.reset(handler_.response_prototype->New());
    handler_.serve(NewCall(), *request_, response_.get());
  }
  void Refuse(const absl::Status& status) final { NewCall()->End(status); }
  void OnDone() final { delete this; }

  OwnedCall NewCall() {
    return OwnedCall(call_.emplace(shared_.backend, static_cast<Transport&>(*this), handler_.name,
                                   handler_.scope));
  }

  absl::Time Deadline() const final { return absl::FromChrono(context_.deadline()); }
  bool IsCancelled() const final { return context_.IsCancelled(); }
  void NoteAuthenticated(std::string_view user) final {
    shared_.connections.NoteAuthenticated(context_.peer(), user);
  }
  size_t HeldBytes() const final { return request_->ByteSizeLong(); }

  Headers ReadHeaders() const final {
    Headers headers;
    headers.reserve(context_.client_metadata().size());
    for (const auto& [header, value] : context_.client_metadata())
      headers.emplace_back(View(header), View(value));
    return headers;
  }

  std::vector<std::string> PeerUris() const final {
    std::vector<std::string> uris;
    if (const auto peer = context_.auth_context()) {
      for (const auto& uri : peer->FindPropertyValues(GRPC_PEER_URI_PROPERTY_NAME))
        uris.emplace_back(View(uri));
    }
    return uris;
  }

  void Write(payments::v1::ListEventsResponse /*page*/, OnSent then) override { then(false); }

  void Finish(const Ending& ending) final {
    const absl::Status& status = ending.status;
    if (status.ok() && answer_ != nullptr) {
      Serialize(*response_, *answer_);
      transfer_.Hold(Transfer::kAnswer, answer_->Length());
    }
    // Under a flood, OnDone may be long in coming.
    request_.reset();
    response_.reset();
    if (ending.replayed) context_.AddInitialMetadata("x-idempotent-replayed", "true");
    // Trailing metadata only: a call that has had a response header can no longer be retried.
    if (!ending.request_id.empty()) context_.AddTrailingMetadata("x-request-id", ending.request_id);
    if (status.ok()) return Reactor::Finish(grpc::Status::OK);
    if (absl::IsResourceExhausted(status)) {
      context_.AddTrailingMetadata("grpc-retry-pushback-ms",
                                   absl::StrCat(absl::ToInt64Milliseconds(RetryDelayOf(status))));
    }
    Reactor::Finish({static_cast<grpc::StatusCode>(status.code()), std::string(status.message()),
                     ToRpcStatus(status).SerializeAsString()});
  }

  const RpcService::Shared& shared_;
  const Handler& handler_;
  Context& context_;
  ByteBuffer* const answer_;
  ByteBuffer bytes_;
  std::unique_ptr<Message> request_;
  std::unique_ptr<Message> response_;
  std::optional<Call> call_;
  // gRPC's quota counts neither metadata nor answers.
  Transfer transfer_{[this] { context_.TryCancel(); }};
};

class RpcStream final : public RpcCall<StreamReactor> {
 public:
  using RpcCall::RpcCall;

 private:
  void Write(payments::v1::ListEventsResponse page, OnSent then) override {
    then_ = std::move(then);
    if (page.events().empty()) return StartSendInitialMetadata();
    size_t bytes = 0;
    for (const auto& event : std::views::reverse(page.events())) {
      Serialize(event, unsent_.emplace_back());
      bytes += unsent_.back().Length();
    }
    transfer().Hold(Transfer::kAnswer, bytes);
    StartWrite(&unsent_.back());
  }
  void OnSendInitialMetadataDone(bool ok) override { std::exchange(then_, nullptr)(ok); }
  void OnWriteDone(bool ok) override {
    unsent_.pop_back();
    if (ok && !unsent_.empty()) return StartWrite(&unsent_.back());
    unsent_.clear();
    transfer().Release();
    std::exchange(then_, nullptr)(ok);
  }

  // The next is last.
  std::vector<ByteBuffer> unsent_;
  OnSent then_;
};

}  // namespace

void RpcService::Add(const Handler& handler) {
  namespace internal = grpc::internal;
  const bool is_stream = handler.method->server_streaming();
  AddMethod(new internal::RpcServiceMethod(
      handler.name.data(),  // NOLINT(bugprone-suspicious-stringview-data-usage): it is a literal.
      is_stream ? internal::RpcMethod::BIDI_STREAMING : internal::RpcMethod::CLIENT_STREAMING,
      nullptr));
  if (is_stream) {
    return MarkMethodCallback(methods_++,
                              new internal::CallbackBidiHandler<ByteBuffer, ByteBuffer>(
                                  [this, &handler](Context* context) {
                                    return (new RpcStream(shared_, handler, *context))->Begin();
                                  }));
  }
  MarkMethodCallback(
      methods_++,
      new internal::CallbackClientStreamingHandler<ByteBuffer, ByteBuffer>(
          [this, &handler](Context* context, ByteBuffer* answer) {
            return (new RpcCall<UnaryReactor>(shared_, handler, *context, answer))->Begin();
          }));
}

}  // namespace oncepay
