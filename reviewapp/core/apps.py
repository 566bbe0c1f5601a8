from django.apps import AppConfig
from django.core import checks

from reviewapp.core import configuration


class CoreConfig(AppConfig):
    name = "reviewapp.core"

    def ready(self) -> None:
        checks.register(configuration.of_any_installation, configuration.TAG)
        checks.register(configuration.of_a_deployment, configuration.TAG, deploy=True)
