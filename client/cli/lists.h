// The lists: their filters, and going through their pages.
#pragma once

#include <future>
#include <iostream>

#include "absl/status/status_macros.h"
#include "cli/subcommand.h"

namespace oncepay::cli {

inline constexpr int kLargestPage = 1000;

// Each pair declares a list's filters, and makes its request from what was given.
void AddPaymentFilters(Subcommand command);
absl::StatusOr<pb::ListPaymentsRequest> PaymentsWanted();
void AddRefundFilters(Subcommand command);
absl::StatusOr<pb::ListRefundsRequest> RefundsWanted();
void AddDisputeFilters(Subcommand command);
absl::StatusOr<pb::ListDisputesRequest> DisputesWanted();
absl::StatusOr<pb::ListSavedMethodsRequest> MethodsWanted();
void AddSettlementFilters(Subcommand command);
absl::StatusOr<pb::ListSettlementsRequest> SettlementsWanted();

// A request with the given account, and the given range as its `start_time` and `end_time`.
template <typename Request>
absl::StatusOr<Request> InRange() {
  ABSL_ASSIGN_OR_RETURN(const TimeRange range, given.range.In(time_zone));
  if (range.start && range.start == range.end)
    std::cerr
        << "oncepay: --to is the first moment left out; for a whole month or day, use --during\n";
  Request request;
  if constexpr (requires { request.account(); }) request.set_account(given.account);
  if (range.start) Set(*range.start, *request.mutable_start_time());
  if (range.end) Set(*range.end, *request.mutable_end_time());
  return request;
}

template <typename Request, typename Response>
using ListMethod = absl::StatusOr<Response> (Client::*)(const Request&) const;

// Calls `handle(page)`, which returns a status, for each page from the request's on.
template <typename Request, typename Response, typename Handle>
absl::Status ForEachPage(const Client& client, ListMethod<Request, Response> list, Request request,
                         Handle handle) {
  if (request.page_size() == 0) request.set_page_size(kLargestPage);
  absl::StatusOr<Response> page = (client.*list)(request);
  if constexpr (requires { request.include_total_size(); }) request.clear_include_total_size();
  while (page.ok() && !page->next_page_token().empty()) {
    request.set_page_token(page->next_page_token());
    // The server reads the next page while this one is handled.
    auto next = std::async(std::launch::async, list, &client, request);
    ABSL_RETURN_IF_ERROR(handle(*page));
    page = next.get();
  }
  return page.ok() ? handle(*page) : page.status();
}

// An error once standard output has failed.
absl::Status CheckOutput();

// Prints a page, or with --all every page, of what `wanted()` asks for. Declare it Paged.
template <typename Request, typename Response, typename Wanted>
Command Listing(ListMethod<Request, Response> list, Wanted wanted) {
  return [=](const Client& client, bool json) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(Request request, wanted());
    request.set_page_size(given.page_size);
    request.set_page_token(given.page_token);
    if (!given.all) {
      ABSL_ASSIGN_OR_RETURN(const Response page, (client.*list)(request));
      Print(page, json);
      return absl::OkStatus();
    }
    ListPrinter printer(json);
    return ForEachPage(client, list, request, [&](const Response& page) {
      printer.Add(page, page.next_page_token().empty());
      return CheckOutput();
    });
  };
}

// Prints the events after --after: a page, or all up to the end of the feed.
absl::Status PrintEvents(const Client& client, bool json, bool all);

}  // namespace oncepay::cli
