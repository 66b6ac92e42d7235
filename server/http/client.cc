#include "http/client.h"

#include <curl/curl.h>

#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "http/trust.h"

namespace oncepay {
namespace {

constexpr size_t kMostBodyBytes = size_t{4} << 20;

size_t Collect(char* data, size_t /*one*/, size_t bytes, std::string* body) {
  if (body->size() + bytes > kMostBodyBytes) return 0;
  body->append(data, bytes);
  return bytes;
}

int IsAbandoned(const std::atomic<bool>* abandon, curl_off_t /*unused*/, curl_off_t /*unused*/,
                curl_off_t /*unused*/, curl_off_t /*unused*/) {
  return abandon != nullptr && *abandon ? 1 : 0;
}

}  // namespace

absl::StatusOr<HttpResponse> Fetch(const HttpRequest& request) {
  const int64_t milliseconds = absl::ToInt64Milliseconds(request.deadline - absl::Now());
  if (milliseconds <= 0) return absl::UnavailableError("no time was left for the request");
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(),
                                                                   curl_easy_cleanup);
  CURL* curl = handle.get();
  curl_slist* headers = nullptr;
  for (const std::string& header : request.headers)
    headers = curl_slist_append(headers, header.c_str());
  const absl::Cleanup reset = [&] {
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
  };

  const std::string form = EncodeForm(request.form);
  const std::string url =
      request.post || form.empty() ? request.url : absl::StrCat(request.url, "?", form);
  HttpResponse response;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  if (request.post) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, form.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
  Trust(curl, request.ca_file);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "oncepay");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, milliseconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Collect);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, IsAbandoned);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request.abandon);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK)
    return absl::UnavailableError(curl_easy_strerror(code));
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  if (curl_header* id = nullptr;
      curl_easy_header(curl, "Request-Id", 0, CURLH_HEADER, -1, &id) == CURLHE_OK)
    response.request_id = id->value;
  return response;
}

}  // namespace oncepay
