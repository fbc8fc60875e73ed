// The script that the lesson on scripts shares with its pictures.

export const SPEND = `local left = redis.call('GET', KEYS[1])
if tonumber(left) < tonumber(ARGV[1]) then
  return false
end
return redis.call('DECRBY', KEYS[1], ARGV[1])`;
export const SPEND_LINE = SPEND.replace(/\s+/g, " ");
/** The SHA-1 of that line. */
export const SPEND_SHA = "3c43a950b3134123e2dc88632ff30843405edc16";
