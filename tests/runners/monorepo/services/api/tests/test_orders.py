import pytest


def test_health(step):
    step("api-health")


@pytest.mark.parametrize(
    ("currency", "name"), [("$", "ok-api-dollar"), ("€", "api-euro")], ids=["US dollar", "euro (EU)"]
)
def test_total(step, currency, name):
    step(name)


class TestOrders:
    def test_pool(self, step):
        step("api-pool")
