from django.urls import re_path

from reconcile.inbox.webhooks import hook

# Providers follow no redirect, so a URL that was pasted without its last slash must work too.
urlpatterns = [re_path(r"^hooks/(?P<table>[\w-]+)/?$", hook, name="hook")]
