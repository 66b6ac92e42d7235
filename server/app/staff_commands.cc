#include <iostream>

#include "app/commands.h"
#include "app/listing.h"
#include "auth/staff.h"

namespace oncepay {
namespace {

Person staff_flags;

absl::Status PrintStaff(Pool& pool, bool json) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Person> staff, ListStaff(pool));
  Listing listing({"address", "users", "scopes", "added"});
  for (const Person& person : staff)
    listing.Add({person.address, person.users, person.scopes, ToSecond(person.create_time)});
  listing.Print(json);
  return absl::OkStatus();
}

absl::Status AddPerson(Pool& pool) {
  std::ranges::sort(staff_flags.users);
  staff_flags.users.erase(std::ranges::unique(staff_flags.users).begin(), staff_flags.users.end());
  ABSL_RETURN_IF_ERROR(AddStaff(pool, staff_flags));
  std::cerr << "They can sign in, with these users and scopes and no earlier ones.\n";
  return absl::OkStatus();
}

absl::Status RemovePerson(Pool& pool) {
  ABSL_RETURN_IF_ERROR(RemoveStaff(pool, staff_flags.address));
  std::cerr << "Every replica refuses them within 3 s.\n";
  return absl::OkStatus();
}

}  // namespace

void AddStaffCommands(CommandList& list) {
  CLI::App& staff = list.Group("staff", "Manage who may sign in to the console");
  CLI::App& add =
      list.Add(staff, "add", "Let a person sign in, or change what they may do", AddPerson);
  CLI::App& remove = list.Add(staff, "remove", "Shut a person out", RemovePerson);
  for (CLI::App* command : {&add, &remove}) {
    command->add_option("email", staff_flags.address, "Their address, as the issuer has it")
        ->required()
        ->transform([](const std::string& text) { return absl::AsciiStrToLower(Trim(text)); });
  }
  add.add_option("--user", staff_flags.users, "One whom they may act for. May repeat")
      ->allow_extra_args(false)
      ->transform(Trim);
  AddScopeFlag(add, staff_flags.scopes, "")->required();
  list.AddListing(staff, "list", "List them", PrintStaff);
}

}  // namespace oncepay
