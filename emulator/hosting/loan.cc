#include "emulator/hosting/loan.h"

namespace kw::hosting {

Loan*& current_loan() {
  static thread_local Loan* loan = nullptr;
  return loan;
}

void lend(Loan& loan, const std::function<void()>& code) {
  current_loan() = &loan;
  try {
    code();
  } catch (...) {
    if (!loan.fault) loan.fault = std::current_exception();
  }
  current_loan() = nullptr;
  if (loan.on_end) loan.on_end();
  if (loan.fault) std::rethrow_exception(loan.fault);
}

}  // namespace kw::hosting
