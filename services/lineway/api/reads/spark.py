"""What the web UI needs to connect a job: the Spark settings, and news of the first event."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lineway.api.admin import first_event
from lineway.api.reads.common import answer
from lineway.base.errors import LinewayError
from lineway.base.models import Text
from lineway.integrations.spark.formats import FORMATS
from lineway.integrations.spark.settings import Scala, SparkSetup
from lineway.query.replies import SparkConfig
from lineway.serving.guard import READ

router = APIRouter(tags=["setup"], dependencies=[READ])
router.include_router(first_event.router)


@router.get("/spark-config", response_model=SparkConfig)
async def get_spark_config(
    request: Request,
    form: Annotated[Text, Query(alias="format")] = "pyspark",
    url: Annotated[Text | None, Query(description="The gateway, as Spark sees it. By default, this server.")] = None,
    spark: Annotated[
        Text | None, Query(description="By default, `pyspark` detects 3 or 4, and others are for 3.")
    ] = None,
    scala: Scala | None = None,
    namespace: Text = SparkSetup.namespace,
) -> Response:
    """The settings that point a Spark job at Lineway, with `<ingest-token>` in place of a token."""
    if form not in FORMATS:
        raise LinewayError(f"format must be one of {', '.join(FORMATS)}")
    setup = SparkSetup(url=url or str(request.base_url).rstrip("/"), spark=spark, scala=scala, namespace=namespace)
    return answer(SparkConfig(form, FORMATS[form](setup), list(FORMATS)))
