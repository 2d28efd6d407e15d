// The checks that a C++ controller makes before it presses. Exits with 0 if they behave.
#include <mixture_nodes/action/execute.hpp>
#include <mixture_nodes/msg/anomaly.hpp>
#include <mixture_nodes/msg/contact_state.hpp>
#include <mixture_nodes/msg/impedance_target.hpp>

using mixture_nodes::msg::Anomaly;
using mixture_nodes::msg::ContactState;
using mixture_nodes::msg::InputStatus;

bool may_press(const ContactState & contact, const Anomaly & anomaly)
{
  const bool known = contact.status.code == InputStatus::OK && anomaly.status.code == InputStatus::OK;
  return known && !anomaly.anomalous && contact.state == "contact";
}

int main()
{
  ContactState contact;
  Anomaly anomaly;
  contact.state = "contact";
  const bool refused_while_waiting = !may_press(contact, anomaly);
  contact.status.code = anomaly.status.code = InputStatus::OK;
  const bool six_axes = mixture_nodes::msg::ImpedanceTarget().stiffness.size() == 6;
  const bool usual_pace = mixture_nodes::action::Execute::Goal().speed_factor == 1.0;
  return refused_while_waiting && may_press(contact, anomaly) && six_axes && usual_pace ? 0 : 1;
}
