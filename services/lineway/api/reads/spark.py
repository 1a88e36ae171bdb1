"""The Spark settings that the web UI offers while there is nothing to show."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lineway.api.reads.common import answer
from lineway.base.errors import LinewayError
from lineway.base.models import Text
from lineway.integrations.spark.formats import FORMATS
from lineway.integrations.spark.settings import SparkSetup
from lineway.query.replies import SparkConfig
from lineway.serving.guard import READ

router = APIRouter(tags=["setup"], dependencies=[READ])


@router.get("/spark-config", response_model=SparkConfig)
async def get_spark_config(
    request: Request,
    form: Annotated[Text, Query(alias="format")] = "pyspark",
    url: Annotated[Text | None, Query(description="The gateway, as Spark sees it. By default, this server.")] = None,
    spark: Text = SparkSetup.spark,
    namespace: Text = SparkSetup.namespace,
) -> Response:
    """The settings that point a Spark job at Lineway, with `<ingest-token>` in place of a token."""
    if form not in FORMATS:
        raise LinewayError(f"format must be one of {', '.join(FORMATS)}")
    setup = SparkSetup(url=url or str(request.base_url).rstrip("/"), spark=spark, namespace=namespace)
    return answer(SparkConfig(form, FORMATS[form](setup), list(FORMATS)))
