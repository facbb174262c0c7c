"""How a person shows who they are: django-allauth, second factors and single sign-on."""
