#pragma once

#include <vector>

#include "app/readiness.h"
#include "http/web_handler.h"
#include "telemetry/metrics.h"

namespace oncepay {

// What --admin-listen serves.
inline std::vector<WebHandler> AdminHandlers(const Readiness& readiness) {
  const auto get = [](std::string_view path, auto respond) {
    return WebHandler{
        path, {"GET"}, [=](const RestRequest&, Reply<RestResponse> reply) { reply(respond()); }};
  };
  return {get("/metrics",
              [] { return RestResponse{200, "text/plain; version=0.0.4", metrics::Render()}; }),
          get("/livez", [] { return RestResponse{200, "text/plain", "live\n"}; }),
          get("/readyz", [&readiness] {
            const absl::Status status = readiness.Get();
            if (status.ok()) return RestResponse{200, "text/plain", "ready\n"};
            return RestResponse{503, "text/plain",
                                absl::StrCat("not ready: ", status.message(), "\n")};
          })};
}

}  // namespace oncepay
