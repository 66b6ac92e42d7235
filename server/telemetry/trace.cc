#include "telemetry/trace.h"

#include <opentelemetry/exporters/otlp/otlp_http_exporter_factory.h>
#include <opentelemetry/exporters/otlp/otlp_http_exporter_options.h>
#include <opentelemetry/sdk/common/global_log_handler.h>
#include <opentelemetry/sdk/resource/resource_detector.h>
#include <opentelemetry/sdk/trace/batch_span_processor_factory.h>
#include <opentelemetry/sdk/trace/batch_span_processor_options.h>
#include <opentelemetry/sdk/trace/samplers/parent_factory.h>
#include <opentelemetry/sdk/trace/samplers/trace_id_ratio_factory.h>
#include <opentelemetry/sdk/trace/tracer_provider.h>
#include <opentelemetry/trace/propagation/http_trace_context.h>

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/limits.h"
#include "base/text.h"
#include "http/trust.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

namespace otel = opentelemetry;
namespace sdk = opentelemetry::sdk::trace;
namespace sdk_log = opentelemetry::sdk::common::internal_log;

// Set before the first call and cleared after the last.
std::unique_ptr<sdk::TracerProvider> provider;
otel::nostd::shared_ptr<otel::trace::Tracer> tracer;

otel::nostd::string_view View(std::string_view text) { return {text.data(), text.size()}; }

class HeaderCarrier final : public otel::context::propagation::TextMapCarrier {
 public:
  explicit HeaderCarrier(const Headers& headers) : headers_(headers) {}
  otel::nostd::string_view Get(otel::nostd::string_view key) const noexcept override {
    for (const auto& [name, value] : headers_) {
      if (View(name) == key) return View(value);
    }
    return "";
  }
  void Set(otel::nostd::string_view /*key*/, otel::nostd::string_view /*value*/) noexcept override {
  }

 private:
  const Headers& headers_;
};

class JsonLogHandler final : public sdk_log::LogHandler {
  // NOLINTNEXTLINE(bugprone-exception-escape): Log builds only objects, which cannot throw.
  void Handle(sdk_log::LogLevel /*level*/, const char* /*file*/, int /*line*/, const char* message,
              const otel::sdk::common::AttributeMap& /*attributes*/) noexcept override {
    if (message != nullptr) Log(Level::kWarning, "cannot export traces", {{"error", message}});
  }
};

// OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES come first.
otel::sdk::resource::Resource ThisService() {
  auto attributes = otel::sdk::resource::OTELResourceDetector().Detect().GetAttributes();
  attributes.emplace("service.name", std::string("oncepay"));
  return otel::sdk::resource::Resource::Create(attributes);
}

// The codes that OpenTelemetry's conventions count against a gRPC server.
bool IsServerError(absl::StatusCode code) {
  using enum absl::StatusCode;
  return code == kUnknown || code == kDeadlineExceeded || code == kUnimplemented ||
         code == kInternal || code == kUnavailable || code == kDataLoss;
}

}  // namespace

TraceExporter::TraceExporter(std::string_view endpoint, double ratio) {
  sdk_log::GlobalLogHandler::SetLogHandler(
      std::shared_ptr<sdk_log::LogHandler>(std::make_shared<JsonLogHandler>()));
  // At the next level down, a full queue is reported for every span.
  sdk_log::GlobalLogHandler::SetLogLevel(sdk_log::LogLevel::Error);
  otel::exporter::otlp::OtlpHttpExporterOptions options;
  options.url =
      absl::StrCat(absl::StripSuffix(absl::StripSuffix(endpoint, "/"), "/v1/traces"), "/v1/traces");
  // OTEL_EXPORTER_OTLP_CERTIFICATE comes first.
  if (options.url.starts_with("https:") && options.ssl_ca_cert_path.empty() &&
      options.ssl_ca_cert_string.empty())
    options.ssl_ca_cert_string = SystemRootsInPem();
  options.timeout = std::chrono::seconds(2);
  sdk::BatchSpanProcessorOptions batching;
  batching.schedule_delay_millis = std::chrono::seconds(1);
  provider = std::make_unique<sdk::TracerProvider>(
      sdk::BatchSpanProcessorFactory::Create(
          otel::exporter::otlp::OtlpHttpExporterFactory::Create(options), batching),
      ThisService(),
      sdk::ParentBasedSamplerFactory::Create(sdk::TraceIdRatioBasedSamplerFactory::Create(ratio)));
  tracer = provider->GetTracer("oncepay");
}

TraceExporter::~TraceExporter() {
  tracer = nullptr;
  provider->Shutdown(std::chrono::seconds(2));
  provider.reset();
}

struct Span::State {
  otel::nostd::shared_ptr<otel::trace::Span> span;
};

Span::Span(std::string_view method, const std::optional<Http>& http, const Headers& headers) {
  const HeaderCarrier carrier(headers);
  if (!tracer && carrier.Get("traceparent").empty()) return;
  otel::context::Context empty;
  state_ = std::make_unique<State>(
      otel::trace::GetSpan(otel::trace::propagation::HttpTraceContext().Extract(carrier, empty)));
  if (!tracer) return;
  otel::trace::StartSpanOptions options;
  options.parent = state_->span->GetContext();
  options.kind = otel::trace::SpanKind::kServer;
  const auto name = View(method.substr(1));
  if (!http) {
    // rpc.system and rpc.grpc.status_code are the conventions' older names, which dashboards use.
    state_->span = tracer->StartSpan(
        name, {{"rpc.system.name", "grpc"}, {"rpc.system", "grpc"}, {"rpc.method", name}}, options);
    return;
  }
  // Anybody can choose the path, and text that is not UTF-8 would spoil a whole export.
  const std::string_view path = http->path.substr(0, limits::kName);
  state_->span = tracer->StartSpan(absl::StrCat(http->method, " ", http->route),
                                   {{"http.request.method", View(http->method)},
                                    {"http.route", View(http->route)},
                                    {"url.scheme", View(http->scheme)},
                                    {"url.path", View(IsPrintableAscii(path) ? path : http->route)},
                                    {"oncepay.method", name}},
                                   options);
}

Span::~Span() = default;

void Span::End(absl::StatusCode code, int http_status, bool replayed) {
  if (state_ == nullptr) return;
  otel::trace::Span& span = *state_->span;
  const bool is_http = http_status != 0;
  const std::string outcome = is_http ? absl::StrCat(http_status) : absl::StatusCodeToString(code);
  if (is_http) {
    span.SetAttribute("http.response.status_code", http_status);
  } else {
    span.SetAttribute("rpc.grpc.status_code", static_cast<int>(code));
    span.SetAttribute("rpc.response.status_code", outcome);
  }
  span.SetAttribute("oncepay.replayed", replayed);
  if (is_http ? http_status >= 500 : IsServerError(code)) {
    span.SetAttribute("error.type", outcome);
    span.SetStatus(otel::trace::StatusCode::kError);
  }
  span.End();
}

std::string Span::TraceId() const {
  if (state_ == nullptr || !state_->span->GetContext().IsValid()) return "";
  std::array<char, 32> hex{};
  state_->span->GetContext().trace_id().ToLowerBase16(hex);
  return {hex.begin(), hex.end()};
}

}  // namespace oncepay
