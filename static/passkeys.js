// Hands the page's passkey button to django-allauth's script, and puts its errors into words.

{
  const button = document.querySelector("button[data-passkey]");
  const problem = document.getElementById("passkey-problem");
  const ids = {
    add: button.id,
    login: button.id,
    authenticate: button.id,
    credential: button.form.elements.credential.id,
    passwordless: button.form.elements.passwordless?.id,
    data: "passkey-options",
  };
  window.allauth.webauthn.forms[button.dataset.passkey]({ ids });
  button.hidden = false;

  const needsName = "Passkeys work only at this console's own https address, or at localhost. They do not work at an IP address.";
  const causes = {
    SecurityError: needsName,
    InvalidStateError: "This device already holds one of your passkeys.",
    NotAllowedError: "No passkey was used. Try again, or choose another way.",
  };
  document.addEventListener("allauth.error", (event) => {
    event.preventDefault();
    const cause = window.isSecureContext ? causes[event.detail.exception.name] : needsName;
    problem.textContent = cause ?? "The passkey could not be used in this browser.";
    problem.hidden = false;
  });
}
