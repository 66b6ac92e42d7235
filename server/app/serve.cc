#include "app/serve.h"

#include "absl/status/status_macros.h"
#include "api/operator_actions.h"
#include "app/admin.h"
#include "app/background.h"
#include "app/readiness.h"
#include "auth/allow_list.h"
#include "auth/api_key.h"
#include "auth/jwt.h"
#include "auth/mtls.h"
#include "auth/trusted_header.h"
#include "auth/xfcc.h"
#include "console/pages.h"
#include "events/feed.h"
#include "payments/queries.h"
#include "postgres/migrator.h"
#include "postgres/probe.h"
#include "telemetry/log.h"
#include "telemetry/trace.h"
#include "transport/http/server.h"
#include "transport/net/connections.h"
#include "transport/net/tls.h"
#include "webhooks/editor.h"

namespace oncepay {
namespace {

constexpr int kReaderThreads = 4;
constexpr int kSlowReaderThreads = 2;

// Reads and background work keep the rest of the connections.
int WritersFor(int connections) { return std::max(4, connections * 5 / 8); }

absl::StatusOr<std::unique_ptr<Authenticator>> NewAuthenticator(const Settings& settings,
                                                                Pool& pool) {
  switch (settings.auth) {
    case Auth::kApiKey:
      return NewApiKeyAuthenticator(pool);
    case Auth::kTrustedHeader:
      return NewTrustedHeaderAuthenticator(settings.user_header);
    case Auth::kJwt:
      return NewJwtAuthenticator(settings.jwt);
    case Auth::kMtls:
      return NewMtlsAuthenticator();
    case Auth::kXfcc:
      if (settings.allowed_users.empty()) {
        Log(Level::kWarning,
            "with --auth xfcc, all callers who come through an ingress gateway are one user, and "
            "see each other's payments; list the identities that may call in --allowed-users");
      }
      return NewXfccAuthenticator();
  }
  std::abort();
}

// Empty if nothing serves HTTP.
std::string PublicUrl(const Settings& settings, const RestServer* http) {
  if (!settings.public_url.empty() || http == nullptr) return settings.public_url;
  return (settings.transport.tls.cert.empty() ? "http://" : "https://") +
         http->address().ToString();
}

// Tries what could otherwise fail only after the database has been changed.
absl::Status CheckTransport(const Settings& settings) {
  if (const TlsFiles& files = settings.transport.tls; !files.cert.empty()) {
    ABSL_RETURN_IF_ERROR(
        Tls::Watch(files, [](const TlsFiles&) { return absl::OkStatus(); }).status());
  }
  Connections trial(1);
  ABSL_RETURN_IF_ERROR(trial.Listen(settings.transport.listen, "--listen").status());
  if (settings.http_listen && !settings.http_port_may_differ) {
    ABSL_RETURN_IF_ERROR(trial.Listen(*settings.http_listen, "--http-listen").status());
  }
  return settings.admin_listen ? trial.Listen(*settings.admin_listen, "--admin-listen").status()
                               : absl::OkStatus();
}

// All that can refuse comes before all that writes.
absl::Status OpenDatabase(const Settings& settings, Pool& pool, AccountKeeper& account) {
  ABSL_RETURN_IF_ERROR(pool.Insist(CheckPostgresVersion));
  ABSL_RETURN_IF_ERROR(CheckSigningKeys(pool, settings.webhooks.signing_keys));
  if (absl::Status schema = CheckSchema(pool); !schema.ok()) {
    if (!settings.migrate) return schema;
    ABSL_RETURN_IF_ERROR(account.CheckBeforeMigrating());
    ABSL_RETURN_IF_ERROR(Migrate(pool.database()).status());
  }
  return account.Start();
}

absl::Status RunServers(const Settings& settings, Pool& pool, const Backend& backend,
                        Background& background, const SignIn* sign_in,
                        const absl::Notification& stop, OnServing on_serving) {
  const Handlers handlers;
  // Declared first, so that it can drain beside the gRPC server.
  std::jthread http_drain;
  ABSL_ASSIGN_OR_RETURN(const auto server, RpcServer::Start(settings.transport, handlers, backend));
  std::unique_ptr<RestServer> http;
  if (settings.http_listen) {
    std::vector<WebHandler> pages =
        ConsolePages(std::string(PathOf(settings.public_url)), settings.sign_in, sign_in);
    std::ranges::copy(background.web_handlers(), std::back_inserter(pages));
    ABSL_ASSIGN_OR_RETURN(http, RestServer::Start({*settings.http_listen, "--http-listen",
                                                   settings.http_port_may_differ,
                                                   settings.public_url, std::move(pages)},
                                                  settings.transport, handlers.all(), backend));
  }
  background.Start(PublicUrl(settings, http.get()));
  Readiness readiness(*server);
  const Probe probe(pool, settings.auth == Auth::kApiKey,
                    [&](const absl::Status& status) { readiness.SetDatabase(status); });
  std::unique_ptr<RestServer> admin;
  if (settings.admin_listen) {
    ABSL_ASSIGN_OR_RETURN(admin, RestServer::Start({.listen = *settings.admin_listen,
                                                    .flag = "--admin-listen",
                                                    .web_handlers = AdminHandlers(readiness)},
                                                   {}, {}, backend));
  }
  readiness.AwaitFirstCheck();
  Log(Level::kInfo, "serving",
      {{"address", server->address().ToString()},
       {"http_address", http != nullptr ? http->address().ToString() : ""},
       {"admin_address", admin != nullptr ? admin->address().ToString() : ""},
       {"auth", NameIn(kAuthNames, settings.auth)},
       {"processor", NameIn(kProcessorNames, settings.processor)},
       {"version", ONCEPAY_VERSION}});
  on_serving(server->address(), http != nullptr ? &http->address() : nullptr);

  stop.WaitForNotification();
  Log(Level::kInfo, "draining");
  readiness.Drain();
  absl::SleepFor(settings.drain_delay);
  backend.payment_waiters.Drain();
  backend.feed.waiters().Drain();
  http_drain = std::jthread([draining = std::move(http)]() mutable { draining.reset(); });
  return absl::OkStatus();
}

}  // namespace

absl::Status Serve(const Settings& settings, const absl::Notification& stop, OnServing on_serving) {
  ABSL_RETURN_IF_ERROR(CheckTransport(settings));
  ABSL_ASSIGN_OR_RETURN(const Database database,
                        FindDatabase(settings.database_url, settings.database_schema));
  Pool pool(database, settings.database_connections);
  ABSL_ASSIGN_OR_RETURN(auto authenticator, NewAuthenticator(settings, pool));
  const SignIn* sign_in = nullptr;
  if (!settings.sign_in.issuer.empty()) {
    auto made = std::make_unique<SignIn>(settings.sign_in, pool, std::move(authenticator),
                                         settings.auth == Auth::kJwt);
    sign_in = made.get();
    authenticator = std::move(made);
  }
  if (!settings.allowed_users.empty())
    authenticator = AllowOnly(settings.allowed_users, std::move(authenticator));
  AccountDirectory accounts(DirectoryOptions(settings));
  AccountKeeper keeper(settings, pool, accounts);
  ABSL_RETURN_IF_ERROR(OpenDatabase(settings, pool, keeper));
  std::optional<SigningKeys> signing_keys;
  if (!settings.webhooks.signing_keys.empty()) {
    ABSL_ASSIGN_OR_RETURN(signing_keys,
                          SigningKeys::Register(pool, settings.webhooks.signing_keys));
  }
  std::optional<TraceExporter> traces;
  if (!settings.otlp_endpoint.empty()) traces.emplace(settings.otlp_endpoint, settings.trace_ratio);

  Readers readers(pool, kReaderThreads);
  Readers slow_readers(pool, kSlowReaderThreads);
  Waiters payment_waiters(pool, kPaymentWaitsSql);
  Feed feed(pool, readers);
  JobRunner jobs(pool);
  const auto on_new_events = [&] {
    feed.waiters().Wake();
    jobs.Wake(kDeliveryPlanner);
  };
  const auto on_change = [&] {
    payment_waiters.Wake();
    on_new_events();
  };
  const Processing processing{accounts, jobs, on_change};
  Background background(settings, pool, processing, keeper, readers, signing_keys);

  const PaymentPolicy policy{settings.default_currency, settings.max_amount,

                             settings.charge_timeout, settings.background_charge_timeout,
                             [&] { return accounts.routing(); }};
  Engine engine(pool, settings.key_ttl, WritersFor(settings.database_connections));
  PaymentCreator payment_creator(engine, policy, jobs, on_new_events);
  PaymentChanger payment_changer(engine, policy, jobs, on_change);
  PaymentRedactor payment_redactor(engine);
  OrderCreator order_creator(engine);
  KeyVoider key_voider(engine);
  std::optional<EndpointEditor> endpoint_editor;
  if (signing_keys)
    endpoint_editor.emplace(engine, settings.webhooks, *signing_keys, on_new_events);
  OperatorActions operator_actions(engine, processing);
  Admission admission(settings.max_user_calls);
  ABSL_RETURN_IF_ERROR(RunServers(
      settings, pool,
      {admission, *authenticator, readers, slow_readers, key_voider, payment_creator,
       payment_changer, payment_redactor, order_creator,
       endpoint_editor ? &*endpoint_editor : nullptr, operator_actions, payment_waiters, jobs,
       policy, feed, settings.key_ttl, settings.key_policy == KeyPolicy::kRequired},
      background, sign_in, stop, on_serving));
  background.Stop();
  return keeper.Stop();
}

}  // namespace oncepay
