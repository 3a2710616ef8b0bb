"""Read the files that users have, and write results.

A post passes through these modules, in this order:

| Module | From | To |
|---|---|---|
| `files` | Paths, folders and patterns | A stream of bytes for each file |
| `streams` | A compressed file or an archive | A stream for each file inside |
| `text` | Bytes in any encoding | Blocks of lines in UTF-8 |
| `tables`, `json`, `platforms` | A file in some format | Columns |
| `layout` | The names of the columns | The column of the text, the author, the date and so on |
| `shards` | A file | Parts of a few megabytes, which workers read in parallel |
| `documents` | A text file that is one document | A shard of one row |
| `metadata` | A shard, and a table about its texts | The shard with further columns |
| `posts` | A shard | A batch of posts, with the help of `repair`, `dates` and `cells` |

`tally` accounts for each record that does not become a post, and `outputs` writes the results.
"""
