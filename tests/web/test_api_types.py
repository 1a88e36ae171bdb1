import runpy


def test_the_generated_types_are_of_this_servers_openapi(pytestconfig):
    script = runpy.run_path(pytestconfig.rootpath / "services/web/api_types.py")
    current = script["TYPES"].read_text().startswith(script["heading"](script["openapi"]()))
    assert current, "The API has changed. Run `python services/web/api_types.py`."
