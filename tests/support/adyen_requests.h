// The paths, the fields and the errors of Adyen's Checkout API v72.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "support/http_server.h"

namespace oncepay::test {

HttpServer::Response AdyenError(int status, std::string_view code, std::string_view message,
                                std::string_view type = "validation");

struct AdyenRoute {
  // Empty for a path that Adyen does not have.
  std::string action;
  // The payment's pspReference, the link's or the token's id, or the report's merchant account.
  std::string id;
  int batch = 0;
  bool has_body = true;
};
AdyenRoute RouteAdyenRequest(std::string_view method, const std::string& path);

// The refusal of a body, or else of a query, that is wrong whatever Adyen holds.
std::optional<HttpServer::Response> CheckAdyenRequest(const std::string& action,
                                                      const nlohmann::json& body);

// Nothing for a currency that Adyen does not take.
std::optional<int> AdyenDecimals(std::string_view currency);

std::string NewPspReference();

}  // namespace oncepay::test
