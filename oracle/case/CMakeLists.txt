target_sources(oracle PRIVATE
  case.c compare.c fields.c json_how.c json_read.c json_text.c json_values.c json_write.c lines.c
  names.c)
