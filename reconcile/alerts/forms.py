from django import forms


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Webhook address",
        max_length=2000,
        help_text="It gets a signed JSON POST when an alert is raised, and another when it clears.",
        error_messages={"required": "Give the webhook's address."},
    )


class MailForm(forms.Form):
    to = forms.CharField(
        label="Send to", max_length=400, error_messages={"required": "Give an email address."}
    )
    sender = forms.CharField(
        label="Send from",
        max_length=400,
        help_text="An address that your mail providers may send from.",
        error_messages={"required": "Give the address to send from."},
    )
