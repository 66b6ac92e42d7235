#include "api/handlers.h"

#include "absl/log/absl_check.h"
#include "absl/strings/str_replace.h"

namespace oncepay {

Handlers::Handlers() {
  AddPaymentMethods(*this);
  AddSavedMethodMethods(*this);
  AddOrderMethods(*this);
  AddIdempotencyMethods(*this);
  AddEventMethods(*this);
  AddWebhookMethods(*this);
  AddReportMethods(*this);
  AddAccountMethods(*this);
  AddAuditMethods(*this);
  AddOperatorMethods(*this);
}

void Handlers::Add(Handler handler) {
  const google::protobuf::Descriptor* request = handler.request_prototype->GetDescriptor();
  handler.method = request->file()->pool()->FindMethodByName(
      absl::StrReplaceAll(handler.name.substr(1), {{"/", "."}}));
  ABSL_CHECK(handler.method != nullptr && handler.method->input_type() == request &&
             handler.method->output_type() == handler.response_prototype->GetDescriptor())
      << handler.name;
  all_.push_back(std::move(handler));
}

}  // namespace oncepay
