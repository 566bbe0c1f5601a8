from django.apps import AppConfig
from django.contrib.contenttypes.management import create_contenttypes
from django.core import checks
from django.db.models.signals import post_migrate

from reviewapp.core import configuration


class CoreConfig(AppConfig):
    name = "reviewapp.core"

    def ready(self) -> None:
        checks.register(configuration.of_any_installation, configuration.TAG)
        checks.register(configuration.of_a_deployment, configuration.TAG, deploy=True)
        # Members have roles, so nothing reads the hundreds of rows that these would make.
        post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
        post_migrate.disconnect(create_contenttypes)
