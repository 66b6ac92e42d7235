#include "rpc/service.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/impl/server_callback_handlers.h>
#include <grpcpp/server_context.h>

#include "absl/log/absl_check.h"
#include "base/errors.h"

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
    this->StartRead(&bytes_);
    shared_.arrivals.Add(*this);
    return this;
  }

 protected:
  ByteBuffer& bytes() { return bytes_; }

 private:
  void OnReadDone(bool ok) final {
    if (!shared_.arrivals.Remove(*this)) return;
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

  std::string_view name() const final { return "grpc"; }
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

  void BeginStream(OnSent then) override { then(false); }
  void Write(const Message& /*message*/, OnSent then) override { then(false); }

  void Finish(const Ending& ending) final {
    const absl::Status& status = ending.status;
    if (status.ok() && answer_ != nullptr) Serialize(*response_, *answer_);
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
};

class RpcStream final : public RpcCall<StreamReactor> {
 public:
  using RpcCall::RpcCall;

 private:
  void BeginStream(OnSent then) override {
    then_ = std::move(then);
    StartSendInitialMetadata();
  }
  void Write(const Message& message, OnSent then) override {
    then_ = std::move(then);
    Serialize(message, bytes());
    StartWrite(&bytes());
  }
  void OnSendInitialMetadataDone(bool ok) override { OnWriteDone(ok); }
  void OnWriteDone(bool ok) override { std::exchange(then_, nullptr)(ok); }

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
