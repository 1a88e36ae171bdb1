-- name: namesakes
SELECT count_hidden_namesakes($1, $2, current_setting('lineway.denied')::integer[])
