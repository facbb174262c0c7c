"""The least that `providers.toml` needs for each kind, to copy from the Providers page."""

EXAMPLES = {
    "Your own SMTP server": """[mail]
kind = "smtp"
host = "smtp.example.com"
port = 587
tls = "starttls"   # or "tls", usually on port 465
username = "..."
password = "..."
""",
    "Postmark": '[mail]\nkind = "postmark"\ntoken = "..."\n',
    "Amazon SES": """[mail]
kind = "ses"
region = "eu-west-1"
access_key_id = "YOUR_KEY_ID"
secret_access_key = "..."
""",
    "SendGrid": '[mail]\nkind = "sendgrid"\napi_key = "..."\n',
    "Mailgun": '[mail]\nkind = "mailgun"\ndomain = "mg.example.com"\napi_key = "..."\n',
    "Resend": '[mail]\nkind = "resend"\napi_key = "..."\n',
    "Twilio, for texts": """[text]
kind = "twilio"
account_sid = "AC00000000000000000000000000000000"
auth_token = "..."
from = "+12025550100"
""",
    "Telnyx, for texts": '[text]\nkind = "telnyx"\napi_key = "..."\nfrom = "+12025550100"\n',
}
