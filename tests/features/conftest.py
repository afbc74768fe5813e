import pytest

from fewlabels.features.encoders.pretrained import hub


@pytest.fixture(scope="session")
def online():
    """For tests that fetch real models."""
    import huggingface_hub

    try:
        huggingface_hub.model_info(hub.ENGLISH, timeout=10)
    except Exception:  # The client passes on the errors of its HTTP library.
        pytest.skip("The model hub cannot be reached.")
